package suite

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// maxParallel bounds the groups that run at once, and so the pods that tests add to the cluster.
const maxParallel = 4

// Runner runs tests on a cluster.
type Runner struct {
	Client   *kube.Client
	Cluster  *observe.Observer
	Reporter progress.Reporter
	// Timeout bounds one test, and Grace the time for which its pod may be unable to start.
	Timeout, Grace time.Duration
	// Keep leaves what the tests have made. The next run replaces it.
	Keep bool
	// Redactor returns what strikes the cluster's present secrets out of a text.
	Redactor func(context.Context) (func(string) string, error)

	jobs observe.Cache[*batchv1.Job]
}

// Run returns a result for each test, in the groups' order. Its error is never that of a test.
func (r Runner) Run(ctx context.Context, groups []Group) (_ []Result, err error) {
	if r.jobs, err = r.Cluster.FollowJobs(ctx); err != nil {
		return nil, err
	}
	results, locks := make([][]Result, len(groups)), locksOf(groups)
	var running errgroup.Group
	running.SetLimit(maxParallel)
	for i, group := range groups {
		running.Go(func() error {
			for _, lock := range locks[i] {
				lock.Lock()
				defer lock.Unlock()
			}
			results[i] = r.runGroup(ctx, group)
			return nil
		})
	}
	_ = running.Wait() // The faults are in the results.
	return slices.Concat(results...), context.Cause(ctx)
}

// locksOf gives each group a lock for each of its objects, so that two which make the same one take turns.
// Namespaces do not count, since only the cluster knows which kinds have one.
func locksOf(groups []Group) [][]*sync.Mutex {
	locks, byName := make([][]*sync.Mutex, len(groups)), map[string]*sync.Mutex{}
	for i, group := range groups {
		var names []string
		for _, step := range group.Steps {
			names = append(names, step.Object.GetKind()+" "+step.Object.GetName())
		}
		slices.Sort(names) // One order for all rules out a deadlock.
		for _, name := range slices.Compact(names) {
			if byName[name] == nil {
				byName[name] = &sync.Mutex{}
			}
			locks[i] = append(locks[i], byName[name])
		}
	}
	return locks
}

func (r Runner) runGroup(ctx context.Context, group Group) (results []Result) {
	if group.Skipped != "" {
		return group.results(group.Steps, Skipped, group.Skipped)
	}
	var all []made
	defer func() { r.cleanUp(ctx, all) }()
	for rest := group.Steps; ; {
		next := slices.IndexFunc(rest, func(step Step) bool { return step.IsTest })
		if next < 0 {
			return results
		} else if ctx.Err() != nil {
			return append(results, group.results(rest, Skipped, interrupted)...)
		}
		result := r.runTest(ctx, group, rest[:next+1], &all)
		if results, rest = append(results, result), rest[next+1:]; result.Outcome == Failed {
			return append(results, group.results(rest, Skipped, result.Name+" has failed before it")...)
		}
	}
}

const interrupted = "the run was cut short"

// runTest takes steps, the last of which is a test, and adds what it makes to all.
func (r Runner) runTest(ctx context.Context, group Group, steps []Step, all *[]made) Result {
	result, began := group.results(steps, Passed, "")[0], time.Now()
	row := "test " + result.Name
	say := func(detail string) { r.Reporter.Update(row, progress.Running, detail) }
	say("")
	limited, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()

	var test *made
	var err error
	if len(*all) == 0 {
		err = r.removeLeftovers(limited, group)
	}
	if err == nil {
		err = r.makeAll(limited, group, steps, all)
	}
	if err == nil {
		test = &(*all)[len(*all)-1]
		err = r.await(limited, test.object, say)
	}
	result.Seconds = Since(began)
	switch {
	case err == nil:
		r.Reporter.Update(row, progress.Done, Passed)
		return result
	case ctx.Err() != nil:
		result.Outcome, result.Message = Skipped, interrupted
		return result
	case limited.Err() != nil && test != nil:
		err = fmt.Errorf("it has not ended after %s, which is --test-timeout", r.Timeout)
	}
	result.Outcome = Failed
	result.Message, result.Details = r.explain(ctx, err, test, *all)
	r.Reporter.Update(row, progress.Failed, "")
	return result
}
