package workflow

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/suite"
)

// TestResult is how one test ended. A deployment counts as a test.
type TestResult = suite.Result

// The outcomes of a test.
const (
	TestPassed  = suite.Passed
	TestFailed  = suite.Failed
	TestSkipped = suite.Skipped
)

// Test deploys as create does, and then runs the tests of all that the cluster has.
type Test struct {
	*Pass
	// Only has patterns for the packages, Applications and files whose tests are run. None stands for all.
	Only []string
	// TestTimeout bounds each test.
	TestTimeout time.Duration
	// Keep leaves what the tests have made.
	Keep bool
	// Bundle, when set, is the directory for the cluster's events and logs after a failure.
	Bundle string
	// Stage is called as each stage begins, and returns where its progress goes.
	Stage func(title string) progress.Reporter
}

// Execute returns the results so far, even with an error. A deployment or a test that fails is among them, and is
// no error. If the error is a problem.List, nothing was changed.
func (t Test) Execute(ctx context.Context) ([]TestResult, error) {
	t.Problems.Add(t.checkFlags())
	return t.deployAndTest(ctx, "deploy")
}

func (t Test) checkFlags() (problems problem.List) {
	if t.TestTimeout <= 0 {
		problems.Errorf(problem.Place{File: "--test-timeout"}, "must be more than zero")
	}
	for _, pattern := range t.Only {
		if _, err := path.Match(pattern, ""); err != nil {
			problems.Errorf(problem.Place{File: "--only"}, "%q is neither a name nor a pattern such as shop-*", pattern)
		}
	}
	return problems
}

func (t Test) deployAndTest(ctx context.Context, name string) (results []TestResult, err error) {
	t.env, t.Cache = &environment.Environment{}, render.NewCache()
	defer t.env.Close()
	defer t.Cache.Close()
	deployed, result, err := t.deploy(ctx, name)
	if err != nil {
		return nil, err
	}
	if result.Outcome == suite.Passed {
		t.Reporter = t.Stage("test")
		results, err = t.runTests(ctx, deployed)
	}
	results = append([]TestResult{result}, results...)
	if t.Bundle != "" && deployed.Running && ctx.Err() == nil && CountTests(results, suite.Failed) > 0 {
		if err := t.saveBundle(ctx); err != nil {
			t.Reporter.Warn(fmt.Sprintf("--bundle: %v", err))
		}
	}
	return results, err
}

// deploy does the pass. Its error is for bad input and Ctrl-C, and any other is the result's.
func (t Test) deploy(ctx context.Context, name string) (*Result, TestResult, error) {
	began := time.Now()
	t.Reporter = t.Stage(name)
	deployed, err := t.Pass.Execute(ctx)
	result := TestResult{Name: name, Outcome: suite.Passed, Seconds: suite.Since(began)}
	if err == nil || isBadInput(err) || ctx.Err() != nil {
		return deployed, result, cmp.Or(context.Cause(ctx), err)
	}
	text := err.Error()
	if t.env.Client != nil { // The report is made to be published, and has lines of logs.
		ctx, cancel := context.WithTimeout(ctx, lookTimeout)
		defer cancel()
		if redact, err := t.redactor(ctx); err == nil {
			text = redact(text)
		} else {
			text = regexp.MustCompile(`(?m)\n +\| .*$`).ReplaceAllString(text, "")
		}
	}
	headline, details, _ := strings.Cut(text, "\n")
	result.Outcome, result.Message, result.Details = suite.Failed, headline, unindent(details)
	return deployed, result, nil
}

func unindent(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\n  ", "\n"))
}

func (t Test) saveBundle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	platform, err := t.locator().Open(ctx)
	if err != nil {
		return err
	}
	status, err := platform.Status(ctx)
	if err != nil {
		return err
	}
	return platform.Bundle(ctx, status, t.Bundle)
}

// CountTests returns how many results have an outcome.
func CountTests(results []TestResult, outcome string) (count int) {
	for _, result := range results {
		if result.Outcome == outcome {
			count++
		}
	}
	return count
}
