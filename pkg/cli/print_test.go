package cli

import (
	"io"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

func TestSecretsStandUnderTheirHeaders(t *testing.T) {
	var out strings.Builder
	err := printRows(&out, "table", []workflow.Secret{
		{IsCore: true, Name: "argocd", Namespace: "a", Data: map[string]string{"username": "admin", "password": "one"}},
		{Name: "pin", Namespace: "b", Data: map[string]string{"pin": "1234"}},
		{Name: "sso", Namespace: "c", Data: map[string]string{"username": "user1", "password": "a-long-one", "url": "x"}},
	}, secretsHeader, secretCells)
	want := `NAME     NAMESPACE   USERNAME   PASSWORD     TOKEN   DATA
argocd   a           admin      one
pin      b                                           pin=1234
sso      c           user1      a-long-one           url=x
`
	if err != nil || out.String() != want {
		t.Errorf("got (%v)\n%s\nwant\n%s", err, &out, want)
	}
}

func TestAChangeThatIsNotRunningIsNamedAndNotCounted(t *testing.T) {
	apps := []workflow.Application{
		{Kind: "Application", Name: "web", Package: "shop", State: "healthy"},
		{Kind: "Application", Name: "db", Package: "shop", State: "manual", Message: "waiting for a manual sync"},
		{Kind: "Application", Name: "api", Package: "shop", State: "paused", Message: "Deployment api is paused"},
	}
	var synced, status strings.Builder
	flags := &reportFlags{output: &choice{value: "text"}}
	console := &console{Streams: Streams{Out: io.Discard, Err: &synced}}
	ended := outcome{Outcome: outcomeHealthy, Applications: apps}
	if err := flags.print(console, &clusterFlags{}, inOneLine, ended, nil); err != nil {
		t.Fatal(err)
	}
	if err := printStatus(&status, &workflow.Status{Packages: []string{"shop"}, Applications: apps}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(synced.String(), " 1 Application healthy after ") {
		t.Errorf("sync counts more than the healthy one:\n%s", &synced)
	}
	for _, text := range []string{synced.String(), status.String()} {
		if !strings.Contains(text, apps[1].Message) || !strings.Contains(text, apps[2].Message) {
			t.Errorf("a reason is missing from:\n%s", text)
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, command := range commandsBelow(newRoot(&console{}, nil)) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("the help of %s has no example of it", command.CommandPath())
		}
	}
}
