package gitea

import (
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/google/go-cmp/cmp"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
)

func withTeam(organization, permission string) spec.Organization {
	return spec.Organization{Name: organization, Teams: []spec.Team{{Name: "dev", Permission: permission}}}
}

// removeAll removes what a package asked for, and returns the notes.
func removeAll(t *testing.T, client *Client, wanted spec.Gitea, clientIDs ...string) (notes string) {
	t.Helper()
	for _, ref := range Refs(wanted) {
		note, err := client.Remove(t.Context(), ref, clientIDs, false)
		must(t, err)
		notes += note
	}
	return notes
}

// addTeam makes a team without our mark.
func addTeam(t *testing.T, api *sdk.Client, organization, name string) *sdk.Team {
	t.Helper()
	team, _, err := api.CreateTeam(organization, sdk.CreateTeamOption{
		Name: name, Permission: sdk.AccessModeWrite, CanCreateOrgRepo: true, IncludesAllRepositories: true,
		UnitsMap: map[string]string{"repo.code": "write", "repo.wiki": "read"},
	})
	must(t, err)
	return readTeam(t, api, team.ID)
}

func readTeam(t *testing.T, api *sdk.Client, id int64) *sdk.Team {
	t.Helper()
	team, _, err := api.GetTeam(id)
	must(t, err)
	team.Units = nil // their order varies, and UnitsMap has them too
	return team
}

func testForeignOrganization(t *testing.T, client *Client) {
	api, wanted := client.api(t.Context()), withTeam("their-org", "read")
	_, _, err := api.CreateOrg(sdk.CreateOrgOption{Name: wanted.Name})
	must(t, err)
	wantRefusal(t, client.EnsureOrganization(t.Context(), wanted), "an organization that no package made")
	removeAll(t, client, spec.Gitea{Organizations: []spec.Organization{wanted}})
	if teams, _, err := api.ListOrgTeams(wanted.Name, sdk.ListTeamsOptions{}); len(teams) != 1 {
		t.Errorf("it has %d teams (%v), want only its owners", len(teams), err)
	}
}

func testForeignTeam(t *testing.T, client *Client) {
	api, wanted := client.api(t.Context()), withTeam("shared", "admin")
	wanted.Teams[0].Members = []spec.Name{{Value: client.User}}
	must(t, client.EnsureOrganization(t.Context(), spec.Organization{Name: wanted.Name}))
	theirs := addTeam(t, api, wanted.Name, "Dev")
	_, err := api.AddTeamMember(theirs.ID, client.User)
	must(t, err)

	wantRefusal(t, client.EnsureOrganization(t.Context(), wanted), "shared/dev is taken")
	notes := removeAll(t, client, spec.Gitea{Organizations: []spec.Organization{wanted}})
	if !strings.Contains(notes, "no package made its team Dev") {
		t.Errorf("the notes are %q", notes)
	}
	if diff := cmp.Diff(theirs, readTeam(t, api, theirs.ID)); diff != "" {
		t.Error(diff)
	}
	if _, _, err := api.GetTeamMember(theirs.ID, client.User); err != nil {
		t.Errorf("its member is gone: %v", err)
	}
}

// Releases without marks on teams also put them in organizations that they had not made.
func testUnmarkedTeam(t *testing.T, client *Client) {
	api, wanted := client.api(t.Context()), withTeam("earlier", "read")
	_, _, err := api.CreateOrg(sdk.CreateOrgOption{Name: wanted.Name})
	must(t, err)
	team := addTeam(t, api, wanted.Name, "dev")
	listed := spec.Gitea{Organizations: []spec.Organization{wanted, withTeam("never-made", "read")}}
	must(t, client.MarkTeams(t.Context(), Refs(listed)))
	team.Description = mark
	if diff := cmp.Diff(team, readTeam(t, api, team.ID)); diff != "" {
		t.Errorf("marking changed more than the description: %s", diff)
	}
	must(t, client.EnsureOrganization(t.Context(), wanted))
	if got := codeAccess(readTeam(t, api, team.ID)); got != sdk.AccessModeRead {
		t.Errorf("its permission is still %s", got)
	}
	removeAll(t, client, listed)
	if teams, _, err := api.ListOrgTeams(wanted.Name, sdk.ListTeamsOptions{}); len(teams) != 1 {
		t.Errorf("it has %d teams (%v), want only its owners", len(teams), err)
	}
}

func testForeignOAuthClient(t *testing.T, client *Client) {
	api, wanted := client.api(t.Context()), spec.OAuthClient{Name: "Shop", RedirectURIs: []string{"https://a.test/1"}}
	theirs, _, err := api.CreateOauth2(sdk.CreateOauth2Option{Name: wanted.Name, RedirectURIs: wanted.RedirectURIs})
	must(t, err)
	ensure := func(known OAuthCredentials, clientIDs ...string) OAuthCredentials {
		got, err := client.EnsureOAuthClient(t.Context(), wanted, known, clientIDs)
		must(t, err)
		return got
	}
	first := ensure(OAuthCredentials{})
	if ensure(first) != first {
		t.Error("a second run replaced the client")
	}
	wanted.RedirectURIs = []string{"https://a.test/2"}
	changed := ensure(first)
	moved := ensure(OAuthCredentials{}, changed.ID) // to another package, which has nothing stored
	removeAll(t, client, spec.Gitea{OAuthClients: []spec.OAuthClient{wanted}}, moved.ID)
	if left, _, err := api.ListOauth2(sdk.ListOauth2Option{}); len(left) != 1 || left[0].ClientID != theirs.ClientID {
		t.Errorf("%d clients are left (%v), want only theirs", len(left), err)
	}
}

func testRemovalOfOurOwn(t *testing.T, client *Client) {
	organization := withTeam("our-org", "write")
	organization.Teams[0].Members = []spec.Name{{Value: "bot"}}
	for range 2 {
		must(t, client.EnsureUser(t.Context(), "bot", "open-sesame"))
		must(t, client.EnsureOrganization(t.Context(), organization))
	}
	wanted := spec.Gitea{Users: []spec.Account{{Name: "bot"}}, Organizations: []spec.Organization{organization}}
	if notes := removeAll(t, client, wanted) + removeAll(t, client, wanted); notes != "" {
		t.Errorf("the notes are %q", notes)
	}
	for _, name := range []string{"bot", organization.Name} {
		if _, _, err := client.api(t.Context()).GetUserInfo(name); err == nil {
			t.Errorf("%s is still there", name)
		}
	}
}

func testReservedNames(t *testing.T, client *Client) {
	for _, name := range spec.ReservedGiteaNames() {
		wantRefusal(t, client.EnsureOrganization(t.Context(), spec.Organization{Name: name}), "reserved")
	}
	// Earlier versions of Gitea reserved these too.
	for _, name := range []string{"admin", "debug", "new", "search"} {
		must(t, client.EnsureOrganization(t.Context(), spec.Organization{Name: name}))
	}
	team := spec.Organization{Name: "new", Teams: []spec.Team{{Name: "new", Permission: "read"}}}
	if err := client.EnsureOrganization(t.Context(), team); err == nil {
		t.Error("Gitea made a team called new")
	}
}
