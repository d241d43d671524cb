package testplatform

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Gitea is the real server, which stands for the platform's pod of it.
type Gitea struct {
	// Address is its host and port. It speaks plain HTTP.
	Address      string
	program, dir string
}

// The first line is for CI, which runs as root. The hash is a cheap one.
const giteaSettings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
`

func startGitea(t *testing.T, program string) *Gitea {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	g := &Gitea{Address: listener.Addr().String(), program: program, dir: t.TempDir()}
	settings := fmt.Appendf(nil, giteaSettings, listener.Addr().(*net.TCPAddr).Port)
	must(t, os.WriteFile(filepath.Join(g.dir, "app.ini"), settings, 0o600))
	background(t, g.command("web"))
	Eventually(t, "Gitea listens", func() bool {
		connection, err := net.Dial("tcp", g.Address)
		return err == nil && connection.Close() == nil
	})
	return g
}

func (g *Gitea) command(args ...string) *exec.Cmd {
	place := []string{"--work-path", g.dir, "--config", filepath.Join(g.dir, "app.ini")}
	return exec.Command(g.program, append(place, args...)...)
}

// backend makes the administrator from the platform's Secret at the first connection, as the pod does at its start.
func (g *Gitea) backend(client kubernetes.Interface) backend {
	addAdministrator := sync.OnceValue(func() error {
		secret, err := client.CoreV1().Secrets("gitea").Get(context.Background(), "gitea-credential", metav1.GetOptions{})
		if err != nil {
			return err
		}
		output, err := g.command("admin", "user", "create", "--admin", "--email=admin@example.test",
			"--username="+string(secret.Data["username"]), "--password="+string(secret.Data["password"])).CombinedOutput()
		if err != nil {
			return fmt.Errorf("making Gitea's administrator: %w: %s", err, output)
		}
		return nil
	})
	return func(context.Context) (string, error) { return g.Address, addAdministrator() }
}

// head returns the last commit of a repository, given its URL inside the cluster.
func (g *Gitea) head(ctx context.Context, repository string) (*object.Commit, error) {
	address, err := url.Parse(repository)
	if err != nil {
		return nil, err
	}
	address.Scheme, address.Host = "http", g.Address
	clone, err := git.CloneContext(ctx, memory.NewStorage(), nil, &git.CloneOptions{URL: address.String()})
	if err != nil {
		return nil, err
	}
	head, err := clone.Head()
	if err != nil {
		return nil, err
	}
	return clone.CommitObject(head.Hash())
}
