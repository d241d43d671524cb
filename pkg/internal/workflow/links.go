package workflow

import (
	"context"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// Link is an address for the user to open.
type Link = core.Link

// FrontDoor is the name of the link that leads to all the others.
const FrontDoor = core.FrontDoorName

// linksOf has the front door last, since scripts may go by the places of the others.
func linksOf(p *plan.Plan) []Link {
	return append(p.Links(), Link{Name: FrontDoor, URL: core.FrontDoorURL(p.Platform)})
}

// installedLinks is linksOf for a platform that an earlier release may have made.
func installedLinks(p *plan.Plan, rec record.Record) []Link {
	if !core.HasFrontDoor(rec.Core) {
		return p.Links()
	}
	return linksOf(p)
}

func urlsOf(links []Link) (urls []string) {
	for _, link := range links {
		urls = append(urls, link.URL)
	}
	return urls
}

// Links returns the core's addresses and the packages'.
func (p *Platform) Links(ctx context.Context) ([]Link, error) {
	installed, _, err := p.installedPlan(ctx)
	if err != nil {
		return nil, err
	}
	return installedLinks(installed, p.Record), nil
}

// Link returns the address with a name, whatever its case, spaces and dashes.
func (p *Platform) Link(ctx context.Context, name string) (string, error) {
	links, err := p.Links(ctx)
	if err != nil {
		return "", err
	}
	plain := func(name string) string { return strings.ToLower(strings.NewReplacer(" ", "", "-", "").Replace(name)) }
	var names []string
	for _, link := range links {
		if plain(link.Name) == plain(name) {
			return link.URL, nil
		}
		names = append(names, plain(link.Name))
	}
	if name == FrontDoor {
		return "", problem.New("this platform has no front door yet: `idpbuilder create` adds it, or name one of %s",
			strings.Join(names, ", "))
	}
	return "", problem.New("there is no link %q%s; there are %s",
		name, problem.Suggest(plain(name), names), strings.Join(names, ", "))
}

// installedPlan plans what the cluster remembers, with no change.
func (p *Platform) installedPlan(ctx context.Context) (_ *plan.Plan, login credentials.Credentials, _ error) {
	state, err := record.NewStore(p.client).Read(ctx)
	if err != nil {
		return nil, login, err
	}
	installed, err := planOf(state)
	return installed, state.Credentials, err
}

func planOf(state *record.State) (*plan.Plan, error) {
	catalog, err := Catalog()
	if err != nil {
		return nil, err
	}
	// A run has accepted all of this. CoreOnly keeps out the members that only this binary has.
	installed, _ := plan.Make(plan.Input{
		Platform: state.Platform, Credentials: state.Credentials, Catalog: catalog,
		Stored: state.Sources, Overrides: state.Stored, Selection: plan.Selection{CoreOnly: true},
	})
	return installed, nil
}
