package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/junit"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// testReport is what test -o json prints. Its list is never null.
type testReport struct {
	Outcome string `json:"outcome"`
	Cluster string `json:"cluster"`
	// From is the revision that a rehearsal has started from.
	From  string                `json:"from,omitempty"`
	Tests []workflow.TestResult `json:"tests"`
	// Error is what has ended the run, other than a test.
	Error string `json:"error,omitempty"`
}

// conclude gives the report its outcome, and returns the command's error.
func (r *testReport) conclude(ctx context.Context, err error) error {
	r.Outcome, r.Tests = outcomeFailed, append([]workflow.TestResult{}, r.Tests...)
	if err != nil {
		r.Error = err.Error()
	}
	var failed []string
	for _, test := range r.Tests {
		if test.Outcome == workflow.TestFailed {
			failed = append(failed, test.Name+" failed: "+test.Message)
		}
	}
	_, invalid := errors.AsType[problem.List](err)
	switch {
	case ctx.Err() != nil:
		r.Outcome = outcomeInterrupted
		return cmp.Or(err, context.Cause(ctx))
	case invalid:
		r.Outcome = outcomeInvalid
		return advice{err, "Nothing was changed."}
	case len(failed) > 1:
		return errors.Join(fmt.Errorf("%d tests failed", len(failed)), err)
	case len(failed) == 1:
		return errors.Join(errors.New(failed[0]), err)
	case err == nil:
		r.Outcome = workflow.TestPassed
	}
	return err
}

func (r *testReport) print(out io.Writer, format string) error {
	if format == "json" {
		return printData(out, format, r)
	} else if len(r.Tests) == 0 {
		return nil
	}
	var text bytes.Buffer
	var lines [][]string
	for _, test := range r.Tests {
		outcome, took := test.Outcome, fmt.Sprintf("%.1fs", test.Seconds)
		switch outcome {
		case workflow.TestFailed:
			outcome = "FAILED"
		case workflow.TestSkipped:
			took = ""
		}
		lines = append(lines, []string{outcome, test.Package, test.Name, took})
	}
	_ = printColumns(&text, lines) // A Buffer cannot fail.
	for _, test := range r.Tests {
		if test.Outcome != workflow.TestPassed {
			fmt.Fprintf(&text, "\n%s %s: %s\n", test.Name, test.Outcome, test.Message)
			for line := range strings.Lines(test.Details) {
				fmt.Fprintln(&text, strings.TrimRight("  "+line, " \n"))
			}
		}
	}
	count := func(outcome string) int { return workflow.CountTests(r.Tests, outcome) }
	fmt.Fprintf(&text, "\n%d passed, %d failed, %d skipped.",
		count(workflow.TestPassed), count(workflow.TestFailed), count(workflow.TestSkipped))
	if r.Error != "" {
		text.WriteString(" The run ended in an error.")
	} else if r.Outcome == workflow.TestPassed && r.Tests[len(r.Tests)-1].Package == "" {
		text.WriteString(" No test or link was found, so that covers only health.")
	}
	_, err := fmt.Fprintf(out, "\n%s\n", &text)
	return err
}

// writeJUnit has a failure for a run that ended early, so that no reader takes what is left for a success.
func (r *testReport) writeJUnit(file string) error {
	if file == "" {
		return nil
	}
	var cases []junit.Case
	for _, test := range r.Tests {
		one := junit.Case{
			Suite: cmp.Or(test.Package, "idpbuilder"), Name: test.Name, File: test.File, Details: test.Details,
			Took: time.Duration(test.Seconds * float64(time.Second)),
		}
		switch test.Outcome {
		case workflow.TestFailed:
			one.Failure = test.Message
		case workflow.TestSkipped:
			one.Skipped = test.Message
		}
		cases = append(cases, one)
	}
	if r.Error != "" {
		headline, details, _ := strings.Cut(r.Error, "\n")
		cases = append(cases, junit.Case{Suite: "idpbuilder", Name: "run", Failure: headline, Details: details})
	}
	var text bytes.Buffer
	if err := junit.Write(&text, "idpbuilder test", cases); err != nil {
		return err
	}
	return os.WriteFile(file, text.Bytes(), 0o666)
}

// checkWritable finds out before a long run that its report could not be saved. It makes the file's directory.
func checkWritable(flag, file string) error {
	if file == "" {
		return nil
	}
	err := os.MkdirAll(filepath.Dir(file), 0o777)
	if err = cmp.Or(err, os.WriteFile(file, nil, 0o666)); err != nil {
		return problem.New("%s: %v", flag, err)
	}
	return nil
}
