package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply/volumes"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/links"
)

// conclude records which packages have failed, so that a later run about others need not wait for them.
// It returns the run's error, with the user's directories in place of their copies in Gitea.
func (r Run) conclude(
	ctx context.Context, store *record.Store, rec *record.Record, p *plan.Plan, result *Result, err error,
) error {
	localPaths := plan.LocalPaths(p.Packages)
	for i, app := range result.Applications {
		result.Applications[i].Message = localPaths(app.Message)
	}
	failure, unhealthy := errors.AsType[*wait.Failure](err)
	if err != nil && !unhealthy {
		return err
	}
	failed := slices.DeleteFunc(slices.Clone(rec.Failed), func(name string) bool {
		return !slices.ContainsFunc(result.Applications, func(app Application) bool {
			return app.Package == name && IsUnready(app)
		})
	})
	if unhealthy {
		if wait.Locate(failure.Unready, p); !p.Platform.Existing.On {
			pointAtEngine(ctx, failure.Unready)
		}
		for _, unready := range failure.Unready {
			unready.Findings.Reword(localPaths)
		}
		for _, app := range result.Applications {
			if app.State == assess.Failed && !slices.Contains(failed, app.Package) {
				failed = append(failed, app.Package)
			}
		}
	}
	if slices.Equal(failed, rec.Failed) || len(result.Applications) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second) // The run's time may be what ran out.
	defer cancel()
	rec.Failed = failed
	return cmp.Or(err, store.WriteRecord(ctx, *rec))
}

// warnOfWhatIsLeft tells of all that a run which has succeeded leaves for the user to see to.
func (r Run) warnOfWhatIsLeft(
	ctx context.Context, change target.Change, rec record.Record, about scope, excused []string, result *Result,
) {
	env := r.env
	result.Kept = slices.DeleteFunc(volumes.List(env.Cluster, rec), func(kept KeptVolume) bool {
		return !rec.Installed(kept.Package) && !about.deletesVolumesOf(kept.Package)
	})
	lasting := volumes.Notices(result.Kept, rec)
	for ref, warning := range wait.Overwritten(env.Cluster, rec) {
		foreseen := func(p problem.Problem) bool { return strings.Contains(p.Message, ref.String()) }
		if !slices.ContainsFunc(result.Warnings, foreseen) {
			lasting = append(lasting, warning)
		}
	}
	for _, name := range excused {
		unready := func(app Application) bool { return app.Package == name && IsUnready(app) }
		if slices.ContainsFunc(result.Applications, unready) {
			lasting = append(lasting, fmt.Sprintf("the package %s was not healthy before this run, and was not waited for: "+
				"`idpbuilder status` says why, and `idpbuilder package remove %[1]s` takes it away", name))
		}
	}
	// dev says each of those once, and not at every save.
	for _, warning := range slices.Sorted(slices.Values(lasting)) {
		if !slices.Contains(env.Current.Warnings, warning) {
			r.Reporter.Warn(warning)
		}
	}
	env.Current.Warnings = lasting

	var pages []string
	for _, pkg := range change.Plan.Packages {
		for _, link := range pkg.Spec.Links {
			if !r.NoWait && !slices.Contains(excused, pkg.Name) {
				pages = append(pages, link.URL)
			}
		}
	}
	dead := links.Check(ctx, env.Client, env.Cluster, change.Plan.Platform, change.Credentials.CACert, pages)
	for _, warning := range dead {
		if ctx.Err() == nil {
			r.Reporter.Warn(warning)
		}
	}
}
