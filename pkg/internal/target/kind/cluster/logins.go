package cluster

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// FindRegistryConfig returns the absolute path of the first file that exists, with environment variables expanded.
func FindRegistryConfig(paths []string) (string, error) {
	for _, path := range paths {
		path = os.Expand(path, func(name string) string {
			if name == "HOME" { // Windows does not set it.
				home, _ := os.UserHomeDir()
				return home
			}
			return os.Getenv(name)
		})
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return filepath.Abs(path)
		}
	}
	return "", problem.New("--registry-config: found no file at %s: log in to your registry first, "+
		"or give the file with --registry-config=PATH", strings.Join(paths, " or "))
}

// checkLogins finds the logins in a --registry-config file that the kubelet cannot use, because it reads the file alone
// and runs no credential helper. They are only a warning: scripts pass the flag whether or not an image is private.
func checkLogins(file string) (problems problem.List) {
	if file == "" {
		return nil
	}
	var config struct {
		Auths       map[string]struct{ Auth, Password string }
		CredsStore  string
		CredHelpers map[string]string
	}
	at := problem.Place{File: file}
	content, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(content, &config)
	}
	if err != nil { // A file that only the engine may read still works.
		problems.Warnf(at, "--registry-config may be of no use to the nodes: %v", err)
		return problems
	}
	elsewhere, usable := slices.Collect(maps.Keys(config.CredHelpers)), 0
	for registry, login := range config.Auths {
		elsewhere = slices.DeleteFunc(elsewhere, func(other string) bool { return other == registry })
		if login.Auth != "" || login.Password != "" {
			usable++
		} else if config.CredsStore != "" || config.CredHelpers[registry] != "" {
			elsewhere = append(elsewhere, registry)
		}
	}
	if len(elsewhere) == 0 && (usable > 0 || config.CredsStore == "") {
		return nil
	}
	slices.Sort(elsewhere)
	// With an entry of its own in the file, Docker does not fall back on the system's store.
	problems.Warnf(at, "--registry-config: the logins for %s are left to a credential helper, "+
		"which the nodes cannot run: "+
		`write {"auths": {"REGISTRY": {}}} to DIR/config.json, run "docker --config DIR login REGISTRY", `+
		"and give --registry-config=DIR/config.json", cmp.Or(strings.Join(elsewhere, ", "), "all registries"))
	return problems
}
