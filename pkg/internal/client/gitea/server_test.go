package gitea

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// startGitea runs a real Gitea on loopback until the test ends, and logs in as its administrator.
func startGitea(t *testing.T, dir string) *Client {
	t.Helper()
	program, err := exec.LookPath("gitea")
	if err != nil {
		t.Skip("gitea is not on the PATH: run `make test`, which installs it")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	port := listener.Addr().(*net.TCPAddr).Port
	// CI runs as root.
	must(t, os.WriteFile(filepath.Join(dir, "app.ini"), fmt.Appendf(nil, `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %d
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[repository]
ROOT = /unused
[repository]
ROOT = %s/git repositories
[lfs]
ROOT = /another/setting
`, port, dir), 0o600))
	command := func(args ...string) *exec.Cmd {
		return exec.Command(program, append([]string{"--work-path", dir, "--config", dir + "/app.ini"}, args...)...)
	}
	client, password := &Client{URL: "http://" + listener.Addr().String(), User: "giteaAdmin"}, "open-sesame"
	for _, args := range [][]string{
		{"migrate"},
		{"admin", "user", "create", "--admin", "--username", client.User, "--password", password, "--email", "a@a.test"},
	} {
		if output, err := command(args...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s", args[0], err, output)
		}
	}
	server := command("web")
	must(t, server.Start())
	t.Cleanup(func() {
		must(t, server.Process.Kill())
		_ = server.Wait() // it reports the kill
	})
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if err := client.Login(t.Context(), password); err == nil || time.Now().After(deadline) {
			must(t, err)
			return client
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// TestGitea shares one server among its parts, which use different names.
func TestGitea(t *testing.T) {
	dir := t.TempDir()
	client := startGitea(t, dir)
	t.Run("PublishAll", func(t *testing.T) { testPublishAll(t, client, beside(dir)) })
	for name, part := range map[string]func(*testing.T, *Client){
		"UndoneCommits":       testUndoneCommits,
		"MemoryStaysFlat":     testMemoryStaysFlat,
		"RefusedPushes":       testRefusedPushes,
		"ForeignRepository":   testForeignRepository,
		"ForeignOrganization": testForeignOrganization,
		"ForeignTeam":         testForeignTeam,
		"UnmarkedTeam":        testUnmarkedTeam,
		"ForeignOAuthClient":  testForeignOAuthClient,
		"ReservedNames":       testReservedNames,
		"RemovalOfOurOwn":     testRemovalOfOurOwn,
	} {
		t.Run(name, func(t *testing.T) { part(t, client) })
	}
}
