// Package suite finds a platform's tests, and runs them on its cluster.
package suite

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The outcomes of a test.
const (
	Passed  = "passed"
	Failed  = "failed"
	Skipped = "skipped"
)

// Result is how one test ended. Its JSON form is what test prints.
type Result struct {
	Package string `json:"package,omitempty"`
	Name    string `json:"name"`
	// File is where it is written, if that is known.
	File    string `json:"file,omitempty"`
	Outcome string `json:"outcome"`
	// Message says in one line why it failed or was skipped, and Details has the causes and logs.
	Message string  `json:"message,omitempty"`
	Details string  `json:"details,omitempty"`
	Seconds float64 `json:"seconds"`
}

// Since returns the time that has passed, as a Result has it.
func Since(began time.Time) float64 { return float64(time.Since(began).Milliseconds()) / 1000 }

// Group is a file of a package's tests, or the test hooks of one Application's charts.
type Group struct {
	Package string
	// Name is the file's path in its package, or the Application's name.
	Name string
	// Namespace is that of the objects which name none.
	Namespace string
	// Skipped says why it is not run.
	Skipped string
	// Steps are taken in order, until a test fails.
	Steps []Step
}

// Step is an object to make.
type Step struct {
	Object *unstructured.Unstructured
	File   string
	// IsTest marks a Job or a Pod that must succeed. Any other object is there for the tests after it.
	IsTest bool
}

// results returns one for each test among some of the group's steps, with an outcome.
func (g Group) results(steps []Step, outcome, message string) (results []Result) {
	for _, step := range steps {
		if step.IsTest {
			results = append(results, Result{
				Package: g.Package, Name: g.ref(step).String(), File: step.File, Outcome: outcome, Message: message,
			})
		}
	}
	return results
}
