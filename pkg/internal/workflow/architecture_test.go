package workflow

import (
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

func TestUnsupportedArchitecture(t *testing.T) {
	identity := load.Identity{ID: "portal", Name: "portal", Builtin: true}
	packages := []*plan.Package{
		{Source: &load.Source{}},
		{Source: &load.Source{Identity: identity}, Spec: spec.Spec{Architectures: []spec.Name{{Value: "amd64"}}, Values: map[string]any{"architectures": nil}}},
	}
	if problems := unsupported(packages, "amd64", nil, nil); len(problems) > 0 {
		t.Errorf("on amd64: %s", problems.Error())
	}
	for want, got := range map[string]error{
		"portal runs only on amd64, and the nodes are on arm64: leave the package out": unsupported(packages, "arm64", nil, nil).Err(),
		"add --without portal":                 unsupported(packages, "arm64", []string{"portal"}, nil).Err(),
		"idpbuilder package remove portal":     unsupported(packages, "arm64", []string{"portal"}, []record.Package{{Identity: identity}}).Err(),
		"--set 'portal.architectures=[arm64]'": unsupported(packages, "arm64", nil, nil).Err(),
	} {
		if got == nil || !strings.Contains(got.Error(), want) {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}
