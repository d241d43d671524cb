package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/kevinburke/ssh_config"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// sshHost is what a URL and ~/.ssh/config say about a server.
type sshHost struct {
	// keyName is the host and port that known_hosts lists the server under.
	address, keyName, user, agent string
	identities, knownHosts        []string
	identitiesOnly                bool
}

func readSSHConfig(a address) (sshHost, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return sshHost{}, err
	}
	file := filepath.Join(home, ".ssh", "config")
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return sshHost{}, err
	}
	// The library refuses a file that has a Match block, so each becomes a block for no host.
	text = regexp.MustCompile(`(?im)^[ \t]*match[ \t=].*$`).ReplaceAll(text, []byte("Host !*"))
	config, err := ssh_config.DecodeBytes(text)
	if err != nil {
		return sshHost{}, fmt.Errorf("%s: %w", file, err)
	}
	get := func(key string) string {
		value, _ := config.Get(a.host, key)
		return strings.Trim(value, `"`)
	}
	for _, key := range []string{"ProxyJump", "ProxyCommand"} {
		if cmp.Or(get(key), "none") != "none" {
			return sshHost{}, fmt.Errorf("%s sets %s for %s, which is not supported: "+
				"clone the repository, and give its directory", file, key, a.host)
		}
	}

	name, port := strings.ReplaceAll(cmp.Or(get("HostName"), "%h"), "%h", a.host), cmp.Or(a.port, get("Port"), "22")
	host := sshHost{
		address:        net.JoinHostPort(name, port),
		user:           cmp.Or(a.user, get("User")),
		identitiesOnly: strings.EqualFold(get("IdentitiesOnly"), "yes"),
	}
	host.keyName = host.address
	if alias := get("HostKeyAlias"); alias != "" {
		host.keyName = net.JoinHostPort(alias, "22")
	}
	if host.user == "" {
		current, err := user.Current()
		if err != nil {
			return sshHost{}, fmt.Errorf("the URL needs a user, as in ssh://git@%s: %w", a.host, err)
		}
		host.user = current.Username
	}
	expand := func(file string) string {
		file = regexp.MustCompile(`^~`).ReplaceAllString(strings.Trim(file, `"`), "%d")
		return strings.NewReplacer("%%", "%", "%d", home, "%h", name, "%n", a.host, "%p", port, "%r", host.user).Replace(file)
	}
	if host.agent = os.ExpandEnv(expand(get("IdentityAgent"))); host.agent == "" || host.agent == "SSH_AUTH_SOCK" {
		host.agent = os.Getenv("SSH_AUTH_SOCK")
	}
	identities, _ := config.GetAll(a.host, "IdentityFile")
	if len(identities) == 0 {
		identities = []string{"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"}
	}
	for _, identity := range identities {
		host.identities = append(host.identities, expand(identity))
	}
	lists, _ := config.Get(a.host, "UserKnownHostsFile")
	lists = cmp.Or(lists, "~/.ssh/known_hosts ~/.ssh/known_hosts2") + " /etc/ssh/ssh_known_hosts"
	for _, list := range regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(lists, -1) {
		if _, err := os.Stat(expand(list)); err == nil {
			host.knownHosts = append(host.knownHosts, expand(list))
		}
	}
	return host, nil
}

// keys returns the keys to offer, those of the identity files first, and the files that need a passphrase.
func (h sshHost) keys(ctx context.Context) (signers []ssh.Signer, locked []string) {
	held := h.agentKeys(ctx)
	take := func(public ssh.PublicKey) bool {
		i := slices.IndexFunc(held, func(s ssh.Signer) bool {
			return bytes.Equal(s.PublicKey().Marshal(), public.Marshal())
		})
		if i >= 0 {
			signers = append(signers, held[i])
			held = slices.Delete(held, i, i+1)
		}
		return i >= 0
	}
	for _, file := range h.identities {
		text, _ := os.ReadFile(strings.TrimSuffix(file, ".pub") + ".pub")
		if public, _, _, _, err := ssh.ParseAuthorizedKey(text); err == nil && take(public) {
			continue
		}
		text, _ = os.ReadFile(file)
		signer, err := ssh.ParsePrivateKey(text)
		var encrypted *ssh.PassphraseMissingError
		if err == nil {
			signers = append(signers, signer)
		} else if errors.As(err, &encrypted) && (encrypted.PublicKey == nil || !take(encrypted.PublicKey)) {
			locked = append(locked, file)
		}
	}
	if !h.identitiesOnly {
		signers = append(signers, held...)
	}
	return signers, locked
}

// agentKeys returns keys that sign until ctx ends. Like ssh, it goes on without an agent that does not answer.
func (h sshHost) agentKeys(ctx context.Context) []ssh.Signer {
	var (
		conn io.ReadWriteCloser
		err  error
	)
	if runtime.GOOS == "windows" {
		conn, err = os.OpenFile(cmp.Or(h.agent, `\\.\pipe\openssh-ssh-agent`), os.O_RDWR, 0)
	} else {
		conn, err = (&net.Dialer{}).DialContext(ctx, "unix", h.agent)
	}
	if err != nil {
		return nil
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	signers, _ := agent.NewClient(conn).Signers()
	return signers
}
