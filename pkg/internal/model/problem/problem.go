// Package problem describes faults in a user's input, each with its place.
package problem

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// Place is a file and, where it is known, a line.
type Place struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Severity says whether a problem stops a run.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is one fault. Its JSON form is what validate prints.
type Problem struct {
	Place
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Rule is the stable name of the kind of fault, by which a user can silence it.
	Rule string `json:"rule,omitempty"`
	// Object is what it is about, where that is one object: KIND/NAMESPACE/NAME or KIND/NAME.
	Object string `json:"object,omitempty"`
	// Application is the Application or ApplicationSet in which it was found.
	Application string `json:"application,omitempty"`
	// More counts the other objects that have the same fault from the same place.
	More int `json:"more,omitempty"`
	// Limit marks input that would exhaust the machine. No command goes on with that, whatever else it tolerates.
	Limit bool `json:"-"`
}

func (p Problem) String() string {
	text := p.Message
	if p.File != "" {
		text = p.Place.String() + ": " + text
	}
	if p.More > 0 {
		text += fmt.Sprintf(" (and %d more like it)", p.More)
	}
	if p.Rule != "" {
		text += " [" + p.Rule + "]"
	}
	return text
}

// List collects problems, so that one run reports them all. As an error it means that
// the input was bad and nothing was changed.
type List []Problem

// Errorf adds an error.
func (l *List) Errorf(at Place, format string, args ...any) {
	*l = append(*l, Problem{Place: at, Severity: Error, Message: fmt.Sprintf(format, args...)})
}

// Limitf adds an error for input that passes a limit.
func (l *List) Limitf(at Place, format string, args ...any) {
	*l = append(*l, Problem{Place: at, Severity: Error, Message: fmt.Sprintf(format, args...), Limit: true})
}

// HasLimit reports whether any of the problems is a limit that was passed.
func (l List) HasLimit() bool { return slices.ContainsFunc(l, func(p Problem) bool { return p.Limit }) }

// Warnf adds a warning.
func (l *List) Warnf(at Place, format string, args ...any) {
	*l = append(*l, Problem{Place: at, Severity: Warning, Message: fmt.Sprintf(format, args...)})
}

// Add adds the problems of another list.
func (l *List) Add(more List) { *l = append(*l, more...) }

// Of returns the problems of one severity.
func (l List) Of(severity Severity) List {
	return slices.DeleteFunc(slices.Clone(l), func(p Problem) bool { return p.Severity != severity })
}

// Sorted returns the problems by file and line, each once.
func (l List) Sorted() List {
	return slices.Compact(slices.SortedFunc(slices.Values(l), func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	}))
}

// Err returns the errors in the list, or nil when it has only warnings.
func (l List) Err() error {
	if errs := l.Of(Error); len(errs) > 0 {
		return errs.Sorted()
	}
	return nil
}

func (l List) Error() string {
	if len(l) == 1 {
		return l[0].String()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%d problems\n", len(l))
	for _, p := range l {
		text.WriteString("\n  " + p.String())
	}
	return text.String()
}

// New returns an error for one fault in the input that has no place, such as a flag's value.
func New(format string, args ...any) error {
	var l List
	l.Errorf(Place{}, format, args...)
	return l
}

// Suggest returns ` (did you mean "x"?)` for the known name nearest to a misspelt one,
// or nothing when none is near.
func Suggest(name string, known []string) string {
	plain := strings.ToLower(norm.NFKC.String(name))
	best, limit := "", min(3, max(1, len(plain)/3))+1
	for _, candidate := range slices.Sorted(slices.Values(known)) {
		if candidate == name || max(len(candidate)-len(plain), len(plain)-len(candidate)) >= limit {
			continue
		}
		if d := levenshtein.ComputeDistance(plain, strings.ToLower(candidate)); d < limit {
			best, limit = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}
