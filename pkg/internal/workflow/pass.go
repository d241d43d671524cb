package workflow

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
)

// Pass is one run under its timeout: all of create or sync, or one turn of dev.
type Pass struct {
	Run
	Timeout time.Duration
	// OutlastPulls keeps the time from running out while an image is being pulled.
	OutlastPulls bool
	// OrInstalled makes a request with no package stand for the installed packages that came from this machine.
	OrInstalled bool
}

// Execute does the pass. It keeps the installed packages that it found, so that a second call need not ask again.
func (p *Pass) Execute(ctx context.Context) (*Result, error) { return p.within(ctx, p.execute) }

// within does something under the pass's timeout.
func (p *Pass) within(ctx context.Context, do func(context.Context) (*Result, error)) (*Result, error) {
	withTimeout := context.WithTimeout
	if p.OutlastPulls {
		withTimeout = wait.WithPullTimeout
	}
	ctx, cancel := withTimeout(ctx, p.Timeout)
	defer cancel()
	result, err := do(ctx)
	if err != nil && !isUnhealthy(err) && wait.TimedOut(ctx) {
		// The cause is not wrapped: what the deadline cut short is no fault of the input.
		err = fmt.Errorf("--timeout ran out after %s: %s", p.Timeout, err.Error())
	}
	return result, err
}

func (p *Pass) execute(ctx context.Context) (*Result, error) {
	if !p.OrInstalled || len(p.Packages)+len(p.Repos.Dirs) > 0 || p.Prune || p.Recreate || p.Snapshot != nil ||
		p.Problems.Err() != nil {
		return p.Run.Execute(ctx)
	}
	platform, err := p.locator().Open(ctx)
	if errors.Is(err, kind.ErrNoCluster) {
		return p.Run.Execute(ctx)
	} else if err != nil {
		// The record is out of reach, as on a stopped node. A run brings the cluster up, or says why it cannot.
		bringUp := p.Run
		bringUp.NoWait, bringUp.Volumes, bringUp.Repos = true, false, Repos{}
		if result, err := bringUp.Execute(ctx); err != nil {
			return result, err
		}
		if platform, err = p.locator().Open(ctx); err != nil {
			return &Result{}, fmt.Errorf("finding the installed packages: %w", err)
		}
	}
	packages, problems := platform.localPackages(p.Context != "")
	if err := problems.Err(); err != nil {
		return &Result{}, err
	}
	for _, pkg := range packages {
		if pkg.IsRepository() {
			p.Repos.Dirs = append(p.Repos.Dirs, pkg.Location)
		} else {
			p.Packages = append(p.Packages, pkg.Location)
		}
	}
	p.Problems, p.OrInstalled = append(p.Problems, problems...), false
	return p.Run.Execute(ctx)
}

func (p *Pass) locator() Locator {
	if p.Context != "" {
		return Locator{Context: p.Context}
	}
	return Locator{Name: p.Name}
}

// localPackages returns the installed packages that came from this machine, and a problem for each that is gone.
// On a shared cluster some come from other people's machines, so there it is enough that one is left.
func (p *Platform) localPackages(shared bool) (found []record.Package, problems problem.List) {
	for _, pkg := range p.Record.Packages {
		if !filepath.IsAbs(pkg.Location) {
			continue
		}
		if _, err := os.Stat(pkg.Location); err == nil {
			found = append(found, pkg)
		} else if !pkg.Builtin {
			problems.Errorf(problem.Place{}, "the package %s was deployed from %s, which is not there now: "+
				"name the packages to deploy with -p, or run `idpbuilder package remove %[1]s`", pkg.Name, pkg.Location)
		}
	}
	if shared && len(found) > 0 {
		for i := range problems {
			problems[i].Severity = problem.Warning
		}
	} else if len(found)+len(problems) == 0 {
		problems.Warnf(problem.Place{}, "no package is named, and none that is installed came from this machine: "+
			"name one with -p")
	}
	return found, problems
}

// isUnhealthy reports whether a run ended because something that it had applied did not become healthy.
func isUnhealthy(err error) bool {
	_, is := errors.AsType[*wait.Failure](err)
	return is
}

func isBadInput(err error) bool {
	_, is := errors.AsType[problem.List](err)
	return is
}
