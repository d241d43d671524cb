package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
)

// mark is in the description of the organizations and teams that we made.
const mark = "Made by idpbuilder"

func marked(description string) bool { return strings.Contains(description, mark) }

// EnsureOrganization makes an organization and its teams. Teams and members that others have added stay.
func (c *Client) EnsureOrganization(ctx context.Context, wanted spec.Organization) error {
	api := c.api(ctx)
	organization, response, err := api.GetOrg(wanted.Name)
	if status(response) == http.StatusNotFound {
		organization, response, err = api.CreateOrg(sdk.CreateOrgOption{
			Name: wanted.Name, Description: mark, Visibility: sdk.VisibleTypePublic,
		})
	}
	if err != nil {
		return explain("making the organization "+wanted.Name, response, err)
	}
	if !marked(organization.Description) {
		// A team of ours shows that packages have used it before, so a new description does not lock them out.
		ours, err := findTeam(api, wanted.Name, func(team *sdk.Team) bool { return marked(team.Description) })
		if ours == nil {
			return cmp.Or(err, unmarked("an organization", wanted.Name))
		}
	}
	for _, team := range wanted.Teams {
		if err := ensureTeam(api, wanted.Name, team); err != nil {
			return err
		}
	}
	return nil
}

func unmarked(what, name string) error {
	return fmt.Errorf("%w. To hand it over, put %q in its description", taken(what, name), mark)
}

func ensureTeam(api *sdk.Client, organization string, wanted spec.Team) error {
	team, err := findTeam(api, organization, named(wanted.Name))
	if err != nil {
		return err
	}
	units := map[string]string{}
	for _, unit := range []sdk.RepoUnitType{
		sdk.RepoUnitCode, sdk.RepoUnitIssues, sdk.RepoUnitPulls, sdk.RepoUnitWiki,
		sdk.RepoUnitReleases, sdk.RepoUnitProjects, sdk.RepoUnitPackages, sdk.RepoUnitActions,
	} {
		units[string(unit)] = wanted.Permission
	}
	var response *sdk.Response
	name, permission := organization+"/"+wanted.Name, sdk.AccessMode(wanted.Permission)
	switch {
	case team == nil:
		team, response, err = api.CreateTeam(organization, sdk.CreateTeamOption{
			Name: wanted.Name, Description: mark, Permission: permission, UnitsMap: units,
			CanCreateOrgRepo: wanted.CreateRepositories, IncludesAllRepositories: true,
		})
	case !marked(team.Description):
		return unmarked("a team", name)
	case team.UnitsMap[string(sdk.RepoUnitCode)] != wanted.Permission,
		team.CanCreateOrgRepo != wanted.CreateRepositories, !team.IncludesAllRepositories:
		response, err = api.EditTeam(team.ID, sdk.EditTeamOption{
			Name: wanted.Name, Permission: permission, UnitsMap: units,
			CanCreateOrgRepo: &wanted.CreateRepositories, IncludesAllRepositories: new(true),
		})
	}
	if err != nil {
		return explain("making the team "+name, response, err)
	}
	for _, member := range wanted.Members {
		if response, err := api.AddTeamMember(team.ID, member.Value); err != nil {
			return explain("adding "+member.Value+" to "+name, response, err)
		}
	}
	return nil
}

// MarkTeams marks as ours the teams among refs, where they exist.
// It is for those that a record lists from before teams were marked, and must come before any other use of them.
func (c *Client) MarkTeams(ctx context.Context, refs []Ref) error {
	api := c.api(ctx)
	for _, ref := range Teams(refs) {
		team, err := findTeam(api, ref.Organization, named(ref.Name))
		if err != nil {
			return err
		}
		if team == nil || marked(team.Description) {
			continue
		}
		// The SDK insists on a permission, even for a change of description.
		response, err := api.EditTeam(team.ID, sdk.EditTeamOption{
			Name: team.Name, Description: new(strings.TrimSuffix(mark+". "+team.Description, ". ")),
			Permission: codeAccess(team), UnitsMap: team.UnitsMap,
		})
		if err != nil {
			return explain("marking the team "+ref.Organization+"/"+ref.Name, response, err)
		}
	}
	return nil
}

// codeAccess stands for a team's permission, which Gitea keeps for each unit.
func codeAccess(team *sdk.Team) sdk.AccessMode {
	if access := sdk.AccessMode(team.UnitsMap[string(sdk.RepoUnitCode)]); access != "" && access != sdk.AccessModeNone {
		return access
	}
	return sdk.AccessModeRead
}

// named matches a team as Gitea does, without regard to case.
func named(name string) func(*sdk.Team) bool {
	return func(team *sdk.Team) bool { return strings.EqualFold(team.Name, name) }
}

func findTeam(api *sdk.Client, organization string, match func(*sdk.Team) bool) (*sdk.Team, error) {
	return find("the teams of "+organization, match, func(page sdk.ListOptions) ([]*sdk.Team, *sdk.Response, error) {
		return api.ListOrgTeams(organization, sdk.ListTeamsOptions{ListOptions: page})
	})
}

func removeOrganization(api *sdk.Client, name string, withData bool) (note string, _ *sdk.Response, _ error) {
	organization, response, err := api.GetOrg(name)
	if err != nil || !marked(organization.Description) {
		return "", response, err
	}
	if !withData {
		foreign, err := findTeam(api, name, func(team *sdk.Team) bool {
			return team.Permission != sdk.AccessModeOwner && !marked(team.Description)
		})
		if err != nil {
			return "", nil, err
		}
		if foreign != nil {
			return "the Gitea organization " + name + " stays, since no package made its team " + foreign.Name, nil, nil
		}
	}
	empty, response, err := vacate(api, name, withData)
	if err != nil || !empty {
		return "the Gitea organization " + name + " has repositories or images, so it stays", response, err
	}
	response, err = api.DeleteOrg(name)
	return "", response, err
}
