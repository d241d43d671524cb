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

// Kind says what a finding means for a wait.
type Kind int

// The kinds, from the least serious.
const (
	// Context only frames the findings below it.
	Context Kind = iota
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
	Object kube.Ref
	Text   string
	Kind   Kind
	// Source is the user's file that the object comes from, where that is known.
	Source string
	// Transient marks a cause that looks the same as a slow start.
	Transient bool
	// NeedsUser marks a cause that only the user can end, such as an image that has not been built.
	NeedsUser bool
	// Settling marks a container that has passed its probe, and is only watched for an early crash.
	Settling bool
	// Terminating marks an object whose deletion is not over, which its finalizers explain.
	Terminating bool
	// Outdated marks an object that differs from its source, so a sync may yet cure what is below it.
	Outdated bool
	// Attempts counts the tries of something that is tried again by itself.
	Attempts int
	// Container is the pod's container whose log explains more, and Previous selects its last run.
	Container string
	Previous  bool
	// Image is the one that cannot be pulled.
	Image string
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

// Has reports whether any finding has the kind.
func (f Findings) Has(kind Kind) bool {
	return slices.ContainsFunc(f.All(), func(finding Finding) bool { return finding.Kind == kind })
}

// OnlySettling reports whether all is ready, and nothing is left but to see that it stays so.
func (f Findings) OnlySettling() bool {
	return !slices.ContainsFunc(f.All(), func(finding Finding) bool {
		return finding.Kind != Context && !finding.Settling
	})
}

// Waiting returns one finding, for a wait that has no more to say of itself.
func Waiting(text string) Findings { return Findings{{Text: text, Kind: Starting}} }

// FinalPeriod is how long final findings are waited out. It lets a controller replace the pods of an older template.
const FinalPeriod = 5 * time.Second

// Final reports whether waiting cannot help.
func (f Findings) Final() bool {
	all := f.All()
	return slices.ContainsFunc(all, func(finding Finding) bool { return finding.NeedsUser }) &&
		!slices.ContainsFunc(all, func(finding Finding) bool {
			return finding.Outdated || finding.Kind == Starting || finding.Kind == Pulling
		})
}

// Headline returns the finding that matters most, in one line.
func (f Findings) Headline() string {
	if len(f) == 0 {
		return ""
	}
	return slices.MaxFunc(f.All(), func(a, b Finding) int { return int(a.Kind - b.Kind) }).line()
}

// Subject says in one line what is waited for, and not why. A healthy start passes through many faults, such as
// a node that is not ready or a refused connection, and naming those would make it look like trouble.
func (f Findings) Subject() string {
	all := f.All()
	if i := slices.IndexFunc(all, func(finding Finding) bool { return finding.Kind == Pulling }); i >= 0 {
		return all[i].line()
	}
	switch {
	case len(f) == 0:
		return ""
	case f[0].Object.Name != "":
		return "waiting for " + f[0].Object.String()
	case f[0].Kind == Starting:
		return f[0].line()
	}
	return "waiting for Argo CD"
}

func (f Finding) line() string {
	if f.Object.Name == "" {
		return printable(f.Text)
	}
	if f.Source != "" {
		return fmt.Sprintf("%s (%s): %s", f.Object, f.Source, printable(f.Text))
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

// AdviseOnImages puts advice below each finding about an image that cannot be pulled, unless it is empty.
func (f Findings) AdviseOnImages(advice func(image string) string) {
	for i, finding := range f {
		if Findings(finding.Below).AdviseOnImages(advice); finding.Image == "" {
			continue
		}
		if text := advice(finding.Image); text != "" {
			f[i].Below = append(slices.Clip(finding.Below), Finding{Text: text})
		}
	}
}

// Reword passes the text of each finding through a function.
func (f Findings) Reword(reword func(string) string) {
	for i := range f {
		f[i].Text = reword(f[i].Text)
		for j, detail := range f[i].Details {
			f[i].Details[j] = reword(detail)
		}
		Findings(f[i].Below).Reword(reword)
	}
}
