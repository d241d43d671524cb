package workflow

import (
	"os"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/gitserver"
)

func TestRememberedAuthoritiesCureAFetch(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	server := gitserver.New(t, gitserver.Options{})
	const app = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}}"
	server.Public("org/repo").Commit("main", gitserver.Files{"app.yaml": {Data: app}})
	authority, err := os.ReadFile(server.CAFile)
	if err != nil {
		t.Fatal(err)
	}
	remote := server.HTTPS + "/org/repo"
	for curable, packages := range map[bool][]string{true: {remote}, false: {remote, "./absent"}} {
		in, err := Request{Packages: packages}.read(t.Context())
		if err != nil || in.problems.Err() == nil || in.lacksOnlyAuthorities() != curable {
			t.Fatalf("%v: got %v, %v", packages, err, in)
		}
		in, err = in.retryWithAuthorities(t.Context(), string(authority))
		if err != nil || (in.problems.Err() == nil) != curable {
			t.Errorf("%v: got %v, %v", packages, err, in)
		}
	}
}
