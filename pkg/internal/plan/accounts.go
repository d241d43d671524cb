package plan

import (
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// checkAccounts reports the names in Gitea and Argo CD that more than one party wants,
// and members that nobody declares.
func (p *planner) checkAccounts() {
	owners := map[string]string{
		"the Gitea name " + strings.ToLower(core.GiteaUser): "the core",
		"the Argo CD account admin":                         "the core",
		"the Argo CD account developer":                     "the core",
	}
	claim := func(what string, pkg *Package, at problem.Place) {
		if first, taken := owners[what]; taken {
			p.problems.Errorf(at, "%s and %s both claim %s: only one may", pkg.Name, first, what)
			return
		}
		owners[what] = pkg.Name + " (" + at.String() + ")"
	}
	var users []string
	for _, pkg := range p.plan.Packages {
		for _, user := range pkg.Spec.Gitea.Users {
			claim("the Gitea name "+user.Name, pkg, user.At)
			users = append(users, user.Name)
		}
		for _, client := range pkg.Spec.Gitea.OAuthClients {
			claim("the OAuth client "+client.Name, pkg, client.At)
		}
		for _, account := range pkg.Spec.ArgoCD.Accounts {
			claim("the Argo CD account "+account.Name, pkg, account.At)
		}
	}
	for _, pkg := range p.plan.Packages {
		for _, organization := range pkg.Spec.Gitea.Organizations {
			// Organizations are shared, but users and organizations have their names from one stock.
			if what := "the Gitea name " + organization.Name; owners[what] != "" {
				claim(what, pkg, organization.At)
			}
			owners["the team "+organization.Name+"/owners"] = "Gitea"
			for _, team := range organization.Teams {
				claim("the team "+organization.Name+"/"+team.Name, pkg, team.At)
				for _, member := range team.Members {
					if !slices.Contains(users, member.Value) {
						p.problems.Errorf(member.At, "no package declares the user %q%s: add it to gitea.users",
							member.Value, problem.Suggest(member.Value, users))
					}
				}
			}
		}
	}
}
