package workflow

import (
	"os"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/gitserver"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

func TestRememberedAuthoritiesCureAFetch(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	server := gitserver.New(t, gitserver.Options{})
	server.Public("org/repo").Commit("main", gitserver.Files{"app.yaml": {Data: "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}}"}})
	authority, err := os.ReadFile(server.CAFile)
	if err != nil {
		t.Fatal(err)
	}
	for curable, packages := range map[bool][]string{true: {server.HTTPS + "/org/repo"}, false: {server.HTTPS + "/org/repo", "./absent"}} {
		b := &builder{Run: Run{Request: Request{Packages: packages}}, state: &record.State{}}
		if b.in, err = b.read(t.Context()); err != nil || b.in.problems.Err() == nil || b.in.onlyDistrust() != curable {
			t.Fatalf("%v: got %v, %v", packages, err, b.in)
		}
		b.state.Credentials.Network.ExtraCA = string(authority)
		if err := b.recallTrust(t.Context()); err != nil || (b.in.problems.Err() == nil) != curable {
			t.Errorf("%v: got %v, %v", packages, err, b.in.problems)
		}
	}
}
