package workflow

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

func TestLocalPackages(t *testing.T) {
	here, moved := t.TempDir(), filepath.Join(t.TempDir(), "moved")
	for name, test := range map[string]struct {
		locations, want  []string
		shared           bool
		errors, warnings int
	}{
		"all are here":             {locations: []string{"builtin:sso", "example.com/a/b", here}, want: []string{here}},
		"one has moved":            {locations: []string{here, moved}, want: []string{here}, errors: 1},
		"one is a colleague's":     {locations: []string{here, moved}, want: []string{here}, shared: true, warnings: 1},
		"all are colleagues'":      {locations: []string{moved}, shared: true, errors: 1},
		"none came from this disk": {locations: []string{"builtin:sso"}, warnings: 1},
	} {
		var recorded record.Record
		for _, location := range test.locations {
			pkg := record.Package{Identity: load.Identity{Location: location}}
			recorded.Packages = append(recorded.Packages, pkg)
		}
		found, problems := localPackages(recorded, test.shared)
		errors, warnings := len(problems.Of(problem.Error)), len(problems.Of(problem.Warning))
		isAt := func(pkg record.Package, location string) bool { return pkg.Location == location }
		if !slices.EqualFunc(found, test.want, isAt) || errors != test.errors || warnings != test.warnings {
			t.Errorf("%s: found %v, with the problems %#v", name, found, problems)
		}
	}
}

func TestHealed(t *testing.T) {
	web := func(state string) Application { return Application{Name: "web", State: state} }
	unapplied := Application{Name: "needs-web", State: "pending"}
	for name, test := range map[string]struct {
		before []Application
		now    Status
		want   bool
	}{
		"it still fails": {[]Application{web("failed")}, Status{Applications: []Application{web("failed")}}, false},
		"it is unknown":  {[]Application{web("failed")}, Status{}, false},
		"it is healthy, and what requires it is not applied": {
			[]Application{web("failed"), unapplied}, Status{Applications: []Application{web("healthy"), unapplied}}, true,
		},
		"the core still fails": {nil, Status{}, false},
		"the core is healthy":  {nil, Status{Healthy: true}, true},
	} {
		if got := healed(test.before, test.now); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestRequirementsLeft(t *testing.T) {
	pkg := func(name string, requires ...*plan.Package) *plan.Package {
		return &plan.Package{Source: &load.Source{Identity: load.Identity{ID: name, Name: name}}, Requires: requires}
	}
	crossplane := pkg("crossplane")
	provider := pkg("provider-aws", crossplane)
	installed := []*plan.Package{crossplane, provider, pkg("localstack", provider), pkg("vpc", provider), pkg("shop")}
	for want, removed := range map[string][]string{
		"[]":                     {"shop"},
		"[{provider-aws [vpc]}]": {"localstack"},
		"[{provider-aws []}]":    {"localstack", "vpc"},
		"[{crossplane []}]":      {"localstack", "vpc", "provider-aws"},
	} {
		if got := fmt.Sprint(requirementsLeft(installed, removed)); got != want {
			t.Errorf("removing %v leaves %s, want %s", removed, got, want)
		}
	}
}
