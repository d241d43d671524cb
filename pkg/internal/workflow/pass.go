package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/lock"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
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

// holding does a job that reads no package, under the timeout and with the cluster's lock.
func (p *Pass) holding(
	ctx context.Context, do func(context.Context, Run, target.Target, *lock.Lock, *Result) error,
) (*Result, error) {
	return p.within(ctx, func(ctx context.Context) (*Result, error) {
		r, result := p.Run, &Result{}
		r.began, r.env = time.Now(), &environment.Environment{}
		defer r.env.Close()
		if err := r.Problems.Err(); err != nil {
			return result, err
		}
		cluster, err := r.openCluster(ctx)
		if err != nil {
			return result, err
		}
		ctx, held, err := acquire(ctx, cluster, r.Reporter.Note)
		if err != nil {
			return result, err
		}
		defer held.Release()
		err = do(ctx, r, cluster, held, result)
		return result, cmp.Or(held.Lost(), err)
	})
}

// meansInstalled reports whether the pass stands for the installed packages that came from this machine.
func (p *Pass) meansInstalled() bool {
	return p.OrInstalled && len(p.Packages)+len(p.Repos.Dirs) == 0 && !p.Prune && !p.Recreate && p.Snapshot == nil &&
		p.Problems.Err() == nil
}

func (p *Pass) execute(ctx context.Context) (*Result, error) {
	if !p.meansInstalled() {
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
	if p.addInstalled(platform.Record); p.Problems.Err() != nil {
		err, p.Problems = p.Problems.Err(), nil
		p.Packages, p.Repos.Dirs = nil, nil // dev asks again at its next pass.
		return &Result{}, err
	}
	p.OrInstalled = false
	return p.Run.Execute(ctx)
}

// addInstalled names the installed packages that came from this machine.
func (r *Request) addInstalled(rec record.Record) {
	packages, problems := localPackages(rec, r.Context != "")
	for _, pkg := range packages {
		if pkg.IsRepository() {
			r.Repos.Dirs = append(r.Repos.Dirs, pkg.Location)
		} else {
			r.Packages = append(r.Packages, pkg.Location)
		}
	}
	r.Problems = append(slices.Clip(r.Problems), problems...)
}

func (p *Pass) locator() Locator {
	if p.Context != "" {
		return Locator{Context: p.Context}
	}
	return Locator{Name: p.Name}
}

// localPackages returns the installed packages that came from this machine, and a problem for each that is gone.
// On a shared cluster some come from other people's machines, so there it is enough that one is left.
func localPackages(rec record.Record, shared bool) (found []record.Package, problems problem.List) {
	for _, pkg := range rec.Packages {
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
