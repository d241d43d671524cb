package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/suite"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/links"
)

// runTests holds the cluster's lock, since another run's tests would make the same objects.
func (t Test) runTests(ctx context.Context, deployed *Result) ([]TestResult, error) {
	ctx, held, err := acquire(ctx, t.env.Target, t.Reporter.Note)
	if err != nil {
		return nil, err
	}
	defer held.Release()
	if err := held.Lease(ctx, t.env.Client, t.Reporter.Note); err != nil {
		return nil, err
	}
	chosen := &chooser{patterns: t.Only, used: map[string]bool{}}
	groups, unknown, err := t.findTests(ctx, deployed, chosen)
	if err != nil {
		return nil, err
	}
	if unused := chosen.unused(); unused != "" {
		return nil, fmt.Errorf("--only %s names no package, Application or file of tests that the cluster has", unused)
	}
	runner := suite.Runner{
		Client: t.env.Client, Cluster: t.env.Cluster, Reporter: t.Reporter,
		Timeout: t.TestTimeout, Grace: t.Grace, Keep: t.Keep, Redactor: t.redactor,
	}
	pages := t.testLinks(ctx, deployed, chosen)
	results, err := runner.Run(ctx, groups)
	results = slices.Concat(pages, results, unknown)
	slices.SortStableFunc(results, func(a, b TestResult) int { return cmp.Compare(a.Package, b.Package) })
	return results, cmp.Or(held.Lost(), err)
}

// findTests returns the groups to run, and a result for each Application that has not been put to the test.
func (t Test) findTests(
	ctx context.Context, deployed *Result, chosen *chooser,
) (groups []suite.Group, unknown []TestResult, err error) {
	for _, pkg := range deployed.change.Plan.Packages {
		chosen.has(pkg.Name) // even if it has no tests
		for _, group := range suite.OfPackage(pkg) {
			if group.Skipped = whyUntestable(deployed, pkg); chosen.has(pkg.Name, group.Name) {
				groups = append(groups, group)
			}
		}
	}
	skip := func(pkg, app, why string) {
		unknown = append(unknown, TestResult{Package: pkg, Name: app, Outcome: suite.Skipped, Message: why})
	}
	healthy := map[string]bool{}
	for _, app := range deployed.Applications {
		if app.Kind == argocd.ApplicationKind && IsHealthy(app) {
			healthy[app.Name] = true
		} else if !IsHealthy(app) && chosen.has(app.Package, app.Name) {
			skip(app.Package, app.Kind+" "+app.Name, cmp.Or(app.Message, "it is "+app.State))
		}
	}
	var rendered tree.Tree
	err = progress.Step(t.Reporter, "charts", func(func(string)) (err error) {
		rendered, err = t.renderDeployed(ctx, deployed)
		return err
	})
	for _, app := range rendered {
		pkg := app.Package.Name
		group, fault := suite.OfCharts(pkg, app.Document, app.Tests), app.Skipped
		if errs := app.Problems.Of(problem.Error); len(errs) > 0 {
			fault = errs[0].String()
		}
		switch {
		case app.Excluded != "" || !chosen.has(pkg, app.Name()):
		case fault != "":
			skip(pkg, app.Kind()+" "+app.Name(), "its charts' tests are not known: "+fault)
		case group.HasTests():
			if !healthy[app.Name()] {
				group.Skipped = "Application " + app.Name() + " is not running as it is written"
			}
			groups = append(groups, group)
		}
	}
	return groups, unknown, err
}

// renderTimeout bounds the fetching and rendering of all charts.
const renderTimeout = 10 * time.Minute

// renderDeployed renders here, since Argo CD keeps nothing of the hooks that it passes over.
func (t Test) renderDeployed(ctx context.Context, deployed *Result) (tree.Tree, error) {
	cache, err := cacheDir()
	if err != nil {
		return nil, err
	}
	change := deployed.change
	ctx, cancel := context.WithTimeout(fetch.Trusting(ctx, change.Credentials.Network.ExtraCA), renderTimeout)
	defer cancel()
	options := tree.Options{
		Plan: change.Plan, KubeVersion: change.After.Node.KubeVersion,
		Fetcher: fetch.Fetcher{CacheDir: cache, Offline: t.Offline}, Cache: t.Cache,
	}
	rendered := tree.Render(ctx, change.Plan.Packages, options)
	for _, app := range rendered {
		if app.Problems.HasLimit() { // which leaves others out
			return nil, fmt.Errorf("looking for the charts' tests: %s", app.Problems.Error())
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("looking for the charts' tests: %w", context.Cause(ctx))
	}
	return rendered, nil
}

// whyUntestable speaks of a package that the run was not about, and so has not waited for.
func whyUntestable(deployed *Result, pkg *plan.Package) string {
	unready := func(app Application) bool { return app.Package == pkg.Name && IsUnready(app) }
	if slices.ContainsFunc(deployed.Applications, unready) {
		return "the package was not healthy before this run"
	}
	return ""
}

func (t Test) testLinks(ctx context.Context, deployed *Result, chosen *chooser) []TestResult {
	change := deployed.change
	verifier := links.Verifier{
		Client: t.env.Client, Cluster: t.env.Cluster, Platform: change.Plan.Platform, CA: change.Credentials.CACert,
		Patience: min(t.Grace, t.TestTimeout),
	}
	var results []TestResult
	var pages []string
	for _, pkg := range change.Plan.Packages {
		for _, link := range pkg.Spec.Links {
			if chosen.has(pkg.Name) {
				result := TestResult{Package: pkg.Name, Name: "link " + link.Name, File: link.At.File}
				result.Outcome, result.Message = suite.Skipped, whyUntestable(deployed, pkg)
				results, pages = append(results, result), append(pages, link.URL)
			}
		}
	}
	var group errgroup.Group
	group.SetLimit(8)
	for i := range results {
		if results[i].Message == "" {
			group.Go(func() error { t.testLink(ctx, verifier, pages[i], &results[i]); return nil })
		}
	}
	_ = group.Wait() // The faults are in the results.
	return results
}

func (t Test) testLink(ctx context.Context, verifier links.Verifier, page string, result *TestResult) {
	row, began := "test "+result.Name, time.Now()
	t.Reporter.Update(row, progress.Running, "")
	err := verifier.Verify(ctx, page)
	state := progress.Done
	switch result.Seconds = suite.Since(began); {
	case err == nil:
		result.Outcome = suite.Passed
	case errors.Is(err, links.ErrNotTried) || ctx.Err() != nil:
		result.Message = err.Error()
	default:
		result.Outcome, result.Message, state = suite.Failed, err.Error(), progress.Failed
	}
	t.Reporter.Update(row, state, result.Outcome)
}

func (t Test) redactor(ctx context.Context) (func(string) string, error) {
	secrets, err := t.env.Client.CoreV1().Secrets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing Secrets: %w", err)
	}
	return kube.Redactor(secrets.Items).Replace, nil
}

// chooser matches names against --only, and notes which of its patterns have matched.
type chooser struct {
	patterns []string
	used     map[string]bool
}

func (c *chooser) has(names ...string) bool {
	found := len(c.patterns) == 0
	for _, pattern := range c.patterns {
		for _, name := range names {
			if matches, _ := path.Match(pattern, name); matches { // The patterns have been checked.
				found, c.used[pattern] = true, true
			}
		}
	}
	return found
}

// unused returns the first pattern that has matched nothing, and so is surely a mistake.
func (c *chooser) unused() string {
	if i := slices.IndexFunc(c.patterns, func(pattern string) bool { return !c.used[pattern] }); i >= 0 {
		return c.patterns[i]
	}
	return ""
}
