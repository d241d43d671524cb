// Package diagnose explains why something in a cluster is not ready.
package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

// Verdict says what a finding means for a wait.
type Verdict int

// The verdicts, from the most hopeful.
const (
	// Context only frames the findings below it.
	Context Verdict = iota
	// Pulling is an image on its way, which may take any time.
	Pulling
	// Starting is not ready, for no known reason.
	Starting
	// Cause is a known fault. It may still heal.
	Cause
)

// Finding is one fact about one object.
type Finding struct {
	// Object is empty for a fact about the thing waited for.
	Object  kube.Ref
	Text    string
	Verdict Verdict
	// Hopeful marks a cause that looks the same as a slow start.
	Hopeful bool
	// Unbuilt marks a cause that only the user can end: an image that has not been built.
	Unbuilt bool
	// Outdated marks an object that differs from its source, so a sync may yet cure what is below it.
	Outdated bool
	// Attempts counts the tries of something that is tried again by itself.
	Attempts int
	// Container is the pod's container whose log explains more, and Previous selects its last run.
	Container string
	Previous  bool
	// Details are lines of log or conditions, which Enrich adds.
	Details []string
	Below   []Finding
}

// Findings are the findings about one thing.
type Findings []Finding

// All returns the findings and those below them, deepest first.
func (f Findings) All() Findings {
	var all Findings
	for _, finding := range f {
		all = append(append(all, Findings(finding.Below).All()...), finding)
	}
	return all
}

// Has reports whether any finding has the verdict.
func (f Findings) Has(verdict Verdict) bool {
	return slices.ContainsFunc(f.All(), func(finding Finding) bool { return finding.Verdict == verdict })
}

// FinalPeriod is how long final findings are waited out, which lets a controller replace the pods of an older template.
const FinalPeriod = 5 * time.Second

// Final reports whether waiting cannot help.
func (f Findings) Final() bool {
	all := f.All()
	return slices.ContainsFunc(all, func(finding Finding) bool { return finding.Unbuilt }) &&
		!slices.ContainsFunc(all, func(finding Finding) bool {
			return finding.Outdated || finding.Verdict == Starting || finding.Verdict == Pulling
		})
}

// Headline returns the finding that matters most, in one line.
func (f Findings) Headline() string {
	if len(f) == 0 {
		return ""
	}
	return slices.MaxFunc(f.All(), func(a, b Finding) int { return int(a.Verdict - b.Verdict) }).line()
}

func (f Finding) line() string {
	if f.Object.Name == "" {
		return printable(f.Text)
	}
	return f.Object.String() + ": " + printable(f.Text)
}

// maxShown bounds each list of findings in a report.
const maxShown = 8

// Report returns the findings as indented lines, causes first.
func (f Findings) Report(indent string) string {
	var text strings.Builder
	for i, finding := range f.causesFirst() {
		if i == maxShown {
			fmt.Fprintf(&text, "%sand %d more\n", indent, len(f)-i)
			break
		}
		text.WriteString(indent + finding.line() + "\n")
		for _, detail := range finding.Details {
			text.WriteString(indent + "  | " + printable(detail) + "\n")
		}
		text.WriteString(Findings(finding.Below).Report(indent + "  "))
	}
	return text.String()
}

func (f Findings) causesFirst() Findings {
	rank := func(finding Finding) int {
		if (Findings{finding}).Has(Cause) {
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(f), func(a, b Finding) int { return rank(a) - rank(b) })
}

// printable makes one bounded line of text from the cluster.
func printable(text string) string {
	return fmt.Sprintf("%.1500s", strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, strings.TrimSpace(text)))
}
