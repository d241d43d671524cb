package cluster

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
)

// ConfiguredProxy returns the proxy that Docker's own configuration gives to every container, and so to the nodes,
// as the usual variables. They are nil if there is none. As in kind, a file that cannot be read names none.
func (e *Engine) ConfiguredProxy(ctx context.Context) (file string, variables map[string]string) {
	if e.program != "docker" {
		return "", nil
	}
	dir := os.Getenv("DOCKER_CONFIG")
	if home, err := os.UserHomeDir(); dir == "" && err == nil {
		dir = filepath.Join(home, ".docker")
	}
	file = filepath.Join(dir, "config.json")
	var config struct {
		Proxies map[string]struct{ HTTPProxy, HTTPSProxy, NoProxy string }
	}
	if text, err := os.ReadFile(file); dir == "" || err != nil || json.Unmarshal(text, &config) != nil {
		return "", nil
	}
	proxy := config.Proxies["default"]
	// The other entries are for one daemon each. Asking which is ours costs a call, which most users are spared.
	if delete(config.Proxies, "default"); len(config.Proxies) > 0 {
		if own, found := config.Proxies[e.dockerHost(ctx)]; found {
			proxy = own
		}
	}
	if proxy.HTTPProxy+proxy.HTTPSProxy == "" {
		return "", nil
	}
	return file, map[string]string{
		"HTTP_PROXY": proxy.HTTPProxy, "HTTPS_PROXY": proxy.HTTPSProxy, "NO_PROXY": proxy.NoProxy,
	}
}

func (e *Engine) dockerHost(ctx context.Context) string {
	if host := os.Getenv("DOCKER_HOST"); host != "" {
		return host
	}
	// With no name, this is the context in use. If it fails, the default entry holds.
	host, _ := e.run(ctx, "context", "inspect", "--format", "{{.Endpoints.docker.Host}}")
	return strings.TrimSpace(host)
}
