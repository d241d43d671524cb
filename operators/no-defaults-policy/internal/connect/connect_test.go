package connect

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheCurrentContextIsNeverUsed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "config")
	err := os.WriteFile(file, []byte(`
current-context: work
contexts: [{name: work, context: {cluster: work}}, {name: kind-dev, context: {cluster: dev}}]
clusters:
- {name: work, cluster: {server: "https://work.invalid"}}
- {name: dev, cluster: {server: "https://dev.invalid"}}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", file)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	if config, err := Config("dev"); err != nil || config.Host != "https://dev.invalid" {
		t.Errorf("dev gives %v, %v", config, err)
	}
	for _, name := range []string{"", "absent"} {
		if config, err := Config(name); err == nil {
			t.Errorf("%q gives %s", name, config.Host)
		}
	}
}
