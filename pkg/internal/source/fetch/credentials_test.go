package fetch

import (
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/idpbuilder/idpbuilder/hack/gitserver"
)

func withPassword(base, password string) string {
	return strings.Replace(base, "://", "://"+gitserver.User+":"+password+"@", 1)
}

func TestHTTPSCredentials(t *testing.T) {
	f := setUp(t, gitserver.Options{})
	f.Private("org/repo").Commit("main", saying("secret"))
	url := f.HTTPS + "/org/repo"
	_ = f.fails(url, "authentication is required")
	_ = f.fails(withPassword(url, gitserver.Password+"x"), "authentication failed")
	f.has(withPassword(url, gitserver.Password), "dir/file", "secret")

	if runtime.GOOS != "windows" {
		write(t, filepath.Join(f.home, "bin", "git"), `#!/bin/sh
[ "$GIT_TERMINAL_PROMPT" = 0 ] || exit 1
while read -r line; do
	[ "$line" = "host=`+strings.TrimPrefix(f.HTTPS, "https://")+`" ] &&
		printf 'username=`+gitserver.User+`\npassword=`+gitserver.Password+`\n'
done
exit 0
`)
		f.has(url, "dir/file", "secret")
	}
	t.Setenv("GIT_SSL_CAINFO", "")
	_ = f.fails(withPassword(url, gitserver.Password), "GIT_SSL_CAINFO")
}

func TestSSHKeys(t *testing.T) {
	f := setUp(t, gitserver.Options{})
	f.Private("org/repo").Commit("main", saying("secret"))
	f.Public("org/open").Commit("main", saying("open"))
	url, keyFile := f.SSH+"/org/repo", filepath.Join(f.home, ".ssh", "id_ed25519")
	f.has(url, "dir/file", "secret")
	_ = f.fails(strings.Replace(url, "git@", "nobody@", 1), "accepts none of your SSH keys")

	stranger, _, err := gitserver.NewKey()
	must(t, err)
	write(t, keyFile, string(stranger))
	f.has(f.SSH+"/org/open", "dir/file", "open")
	_ = f.fails(url, "may not read it")

	must(t, os.Remove(keyFile))
	_ = f.fails(url, "there is no key")

	key, err := ssh.ParseRawPrivateKey(f.ClientKey)
	must(t, err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("x"))
	must(t, err)
	write(t, keyFile, string(pem.EncodeToMemory(locked)))
	_ = f.fails(url, "ssh-add")

	if runtime.GOOS == "windows" {
		return
	}
	t.Chdir(f.home) // A socket's path must be short.
	listener, err := net.Listen("unix", "agent")
	must(t, err)
	defer func() { _ = listener.Close() }()
	ring := agent.NewKeyring()
	must(t, ring.Add(agent.AddedKey{PrivateKey: key}))
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(ring, conn) }()
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", "agent")
	f.has(url, "dir/file", "secret")
	must(t, os.Remove(keyFile))
	f.has(url, "dir/file", "secret")
}

func TestSSHConfigAndKnownHosts(t *testing.T) {
	f := setUp(t, gitserver.Options{})
	f.Private("org/repo").Commit("main", saying("secret"))
	dir, address := filepath.Join(f.home, ".ssh"), strings.TrimPrefix(f.SSH, "ssh://git@")
	host, port, err := net.SplitHostPort(address)
	must(t, err)
	must(t, os.Rename(filepath.Join(dir, "id_ed25519"), filepath.Join(dir, "work key")))
	config := "Match exec true\n  Port 1\nHost localhost\n  HostName " + host + "\n  Port " + port +
		"\n  User git\n  IdentityFile \"~/.ssh/work key\"\n"
	write(t, filepath.Join(dir, "config"), config)
	f.has("git@localhost:org/repo.git", "dir/file", "secret")
	f.has("ssh://localhost/org/repo", "dir/file", "secret")

	_, other, err := gitserver.NewKey()
	must(t, err)
	write(t, filepath.Join(dir, "known_hosts"), knownhosts.Line([]string{address}, other.PublicKey()))
	_ = f.fails("git@localhost:org/repo", "is not the one in known_hosts")
	must(t, os.Remove(filepath.Join(dir, "known_hosts")))
	_ = f.fails("git@localhost:org/repo", "unknown host key")

	write(t, filepath.Join(dir, "config"), config+"  ProxyJump localhost\n")
	_ = f.fails("git@localhost:org/repo", "ProxyJump")
}
