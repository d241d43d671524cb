//go:build unix

package cluster

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// fakeDocker makes the only program on PATH a docker with the given arms of a case on its first argument.
func fakeDocker(t *testing.T, arms string) {
	t.Helper()
	dir := t.TempDir()
	script := "#!/bin/sh\nPATH=/usr/bin:/bin\ncase $1 in\n" + arms +
		"\n-v) echo Docker version 1;;\ninfo) echo 1;;\nesac\n"
	if err := os.WriteFile(filepath.Join(dir, "docker"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv(providerVariable, "")
}

func connect(t *testing.T, arms string) *Engine {
	t.Helper()
	fakeDocker(t, arms)
	e, err := Connect(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// oneNode answers ps and inspect with the node of cluster c.
func oneNode(status, mount string, port int) string {
	return fmt.Sprintf(`ps) echo id;;
container) echo '[{"Name":"/c-control-plane","State":{"Status":%q},"Config":{"Labels":{%q:"c"}},
"Mounts":[{"Destination":%q}],"HostConfig":{"PortBindings":{"443/tcp":[{"HostPort":"%d"}]}}}]';;
`, status, clusterLabel, mount, port)
}

func TestConnectSaysWhatIsWrong(t *testing.T) {
	for _, test := range []struct{ arms, provider, want string }{
		{"-v) exit 1;;", "", "no container engine found"},
		{"info) echo Cannot connect >&2; exit 1;;", "", "docker is installed but not running"},
		{"info) ;; ps) exit 1;;", "", "docker is installed but not running"},
		{"info) echo permission denied >&2; exit 1;;", "", "not permitted to use docker"},
		{"", "podmen", `did you mean "podman"`},
		{"", "podman", "names podman, which is not installed"},
	} {
		fakeDocker(t, test.arms)
		t.Setenv(providerVariable, test.provider)
		_, err := Connect(t.Context(), nil)
		wantError(t, err, test.want)
	}
}

func TestInspect(t *testing.T) {
	for _, test := range []struct {
		arms string
		want State
	}{
		{"", Absent},
		{oneNode("running", "/var", 1), Foreign},
		{oneNode("running", ownerMount, 1), HalfBuilt},
		{oneNode("created", ownerMount, 1), HalfBuilt},
		{oneNode("running", ownerMount, 1) + "exec) echo {};;", Running},
		{oneNode("exited", ownerMount, 1) + `cp) mkdir "$3"; echo {} >"$3/idpbuilder.json";;`, Stopped},
	} {
		e := connect(t, test.arms)
		if got, err := e.Inspect(t.Context(), "c"); got.State != test.want || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, test.want)
		}
		names, err := e.List(t.Context())
		if slices.Contains(names, "c") != (test.want > Foreign) || err != nil {
			t.Errorf("%s: listed %v, %v", test.want, names, err)
		}
	}
}

func TestAnUnreadableMarkIsNotHalfBuilt(t *testing.T) {
	_, err := connect(t, oneNode("running", ownerMount, 1)+"exec) echo busy >&2; exit 1;;").Inspect(t.Context(), "c")
	wantError(t, err, "busy")
}

func TestAStoppedNodeThatCannotBeReadIsStopped(t *testing.T) {
	const refusal = "cp) echo cannot use cp with stopped containers in rootless mode >&2; exit 1;;"
	e := connect(t, oneNode("exited", ownerMount, 1)+refusal)
	if got, err := e.Inspect(t.Context(), "c"); got.State != Stopped || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestPreflight(t *testing.T) {
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	port := listener.Addr().(*net.TCPAddr).Port
	held := oneNode("running", "/var", port)
	for _, test := range []struct {
		arms, name, version string
		replacing           bool
		want                string
	}{
		{"", "c", "v1.34.3", true, fmt.Sprint(port, " on 127.0.0.1 is in use: free it, or choose another with --port")},
		{held, "other", "v1.34.3", true, "in use by cluster c"},
		{held, "c", "v1.34.3", false, "in use by cluster c"},
		{held, "c", "v1.34.3", true, ""},
		{held, "c", "v1.35.0", true, "need cgroup v2"},
	} {
		c, err := Configure(settings.Platform{Name: test.name, Protocol: "https", Port: port},
			settings.Node{KubeVersion: test.version, ListenAddress: "127.0.0.1"})
		if err != nil {
			t.Fatal(err)
		}
		if err = connect(t, test.arms).Preflight(t.Context(), c, test.replacing); test.want != "" {
			wantError(t, err, test.want)
		} else if err != nil {
			t.Error(err)
		}
	}
}

func TestDeleteOutlivesAStaleLock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config")
	t.Setenv("KUBECONFIG", path)
	for name, content := range map[string]string{
		path:           "current-context: kind-c\ncontexts: [{name: kind-c}, {name: work}]\n",
		path + ".lock": "",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Chtimes(path+".lock", time.Time{}, time.Now().Add(-time.Hour)); err != nil {
		t.Fatal(err)
	}
	if err := connect(t, "").Delete(t.Context(), "c"); err != nil {
		t.Fatal(err)
	}
	config, err := clientcmd.LoadFromFile(path)
	if err != nil || len(config.Contexts) != 1 || config.Contexts["work"] == nil {
		t.Errorf("got %+v, %v", config, err)
	}
}
