package wait

import (
	"cmp"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Known returns what a plan says of its repositories' trees.
func Known(p *plan.Plan) assess.Repositories {
	known := assess.Repositories{Members: p.Members(), IsRemote: p.Remotes().Have}
	for _, pkg := range p.Repositories() {
		known.Names = append(known.Names, pkg.Name)
	}
	if survey := p.Overrides.Survey; survey != nil {
		known.Skipped = slices.DeleteFunc(slices.Clone(survey.Members), func(m plan.Member) bool { return m.Skipped == "" })
	}
	return known
}

// withSkipped adds the skipped Applications that the cluster does not show.
func withSkipped(states []Application, known assess.Repositories) []Application {
	shown := map[[3]string]bool{}
	for _, state := range states {
		shown[[3]string{state.Parent, state.Kind, state.Name}] = true
	}
	for _, member := range known.Skipped {
		if !shown[[3]string{member.Parent, member.Kind, member.Name}] {
			states = append(states, Application{
				Name: member.Name, Namespace: member.Namespace, Kind: member.Kind, Package: member.Package,
				Parent: member.Parent, State: assess.Skipped, Message: member.Skipped,
			})
		}
	}
	return states
}

// Locate adds, to what is said of an object of a repository, the user's file that it comes from.
func Locate(unready []Unready, p *plan.Plan) {
	if p.Overrides.Survey == nil {
		return
	}
	members, rows := p.Members(), map[string]problem.Place{}
	for ref, member := range members {
		rows[Row(ref)] = member.At
	}
	var locate func([]diagnose.Finding)
	locate = func(findings []diagnose.Finding) {
		for i, finding := range findings {
			ref := finding.Object
			at := cmp.Or(members[ref].At, p.Overrides.Survey.Places[kube.Ref{
				Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name,
			}])
			findings[i].Source = at.String()
			locate(finding.Below)
		}
	}
	for i, one := range unready {
		if at, known := rows[one.Name]; known {
			unready[i].Name += " (" + at.String() + ")"
		}
		locate(one.Findings)
	}
}
