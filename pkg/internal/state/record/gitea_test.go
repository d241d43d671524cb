package record

import (
	"slices"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

func TestSharedOrganizationGoesWithItsLastPackage(t *testing.T) {
	withTeams := func(names ...string) *plan.Plan {
		p := &plan.Plan{}
		for _, name := range names {
			src := &load.Source{Identity: load.Identity{ID: name, Name: name}}
			wanted := spec.Gitea{Organizations: []spec.Organization{{Name: "acme", Teams: []spec.Team{{Name: name}}}}}
			p.Sources = append(p.Sources, src)
			p.Packages = append(p.Packages, &plan.Package{Source: src, Spec: spec.Spec{Gitea: wanted}})
		}
		return p
	}
	var r Record
	r.Adopt(withTeams("a", "b"), false)
	for _, step := range []struct {
		kept []string
		want []gitea.Ref
	}{
		{[]string{"b"}, []gitea.Ref{{Kind: "team", Organization: "acme", Name: "a"}}},
		{nil, []gitea.Ref{{Kind: "team", Organization: "acme", Name: "b"}, {Kind: "organization", Name: "acme"}}},
	} {
		r.Obsolete = nil
		r.Adopt(withTeams(step.kept...), false)
		if len(r.Obsolete) != 1 || !slices.Equal(r.Obsolete[0].Gitea, step.want) {
			t.Errorf("keeping %s makes %+v obsolete, want %+v", step.kept, r.Obsolete, step.want)
		}
	}
}
