package workflow

import (
	"context"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
)

// Requirement is a package that stays installed when one that requires it is removed.
type Requirement struct {
	Name string
	// StillRequiredBy names the remaining packages that require it.
	StillRequiredBy []string
}

// RemovePackages does a pass that removes packages, and also returns those of their requirements that stay.
func (p *Pass) RemovePackages(ctx context.Context) (*Result, []Requirement, error) {
	installed, unread := p.installedPackages(ctx) // first, since the cluster forgets what a removed package required
	result, err := p.Execute(ctx)
	if err == nil && unread != nil {
		p.Reporter.Note("what the packages required stays installed, and `idpbuilder package list` shows it")
	}
	return result, requirementsLeft(installed, p.Remove), err
}

func (p *Pass) installedPackages(ctx context.Context) ([]*plan.Package, error) {
	ctx, cancel := context.WithTimeout(ctx, min(p.Timeout, lookTimeout))
	defer cancel()
	platform, err := p.locator().Open(ctx)
	if err != nil {
		return nil, err
	}
	installed, _, err := platform.installedPlan(ctx)
	if err != nil {
		return nil, err
	}
	return installed.Packages, nil
}

func requirementsLeft(installed []*plan.Package, removed []string) (left []Requirement) {
	goes := func(pkg *plan.Package) bool {
		return slices.Contains(removed, pkg.Name) || slices.Contains(removed, pkg.ID)
	}
	for _, candidate := range installed {
		requirement, losesAUser := Requirement{Name: candidate.Name}, false
		for _, user := range installed {
			switch {
			case !slices.Contains(user.Requires, candidate):
			case goes(user):
				losesAUser = true
			default:
				requirement.StillRequiredBy = append(requirement.StillRequiredBy, user.Name)
			}
		}
		if losesAUser && !goes(candidate) {
			left = append(left, requirement)
		}
	}
	return left
}
