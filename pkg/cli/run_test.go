package cli_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/cli"
)

func TestRunWritesOnlyToItsStreams(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"PATH", "HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("KIND_EXPERIMENTAL_PROVIDER", "")
	leaks, err := os.Create(filepath.Join(t.TempDir(), "leaks"))
	if err != nil {
		t.Fatal(err)
	}
	defer leaks.Close()
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()

	for _, test := range []struct {
		ctx            context.Context
		args           string
		code           int
		stdout, stderr string
	}{
		{t.Context(), "", 0, "Available Commands", ""},
		{t.Context(), "completion bash", 0, "__start_idpbuilder", ""},
		{t.Context(), "crate", 2, "", "unknown command"},
		{t.Context(), "package init shop", 0, "", "Wrote the package"},
		{t.Context(), "validate --core-only -p shop", 0, "Valid", ""},
		{t.Context(), "cache list", 0, "LAST-USED", "the cache holds"},
		{t.Context(), "create --core-only --timings -o json", 1, `"problems": []`, "no container engine"},
		{interrupted, "validate", 130, "", "interrupted"},
	} {
		var out, errs bytes.Buffer
		stdout, stderr := os.Stdout, os.Stderr
		os.Stdout, os.Stderr = leaks, leaks
		code := cli.Run(test.ctx, strings.Fields(test.args), cli.Streams{Out: &out, Err: &errs})
		os.Stdout, os.Stderr = stdout, stderr
		said := strings.Contains(out.String(), test.stdout) && strings.Contains(errs.String(), test.stderr)
		if code != test.code || !said {
			t.Errorf("%s: exit code %d\nstdout: %s\nstderr: %s", test.args, code, &out, &errs)
		}
	}
	if leaked, err := os.ReadFile(leaks.Name()); err != nil || len(leaked) > 0 {
		t.Errorf("the process's own streams got %q (%v)", leaked, err)
	}
}
