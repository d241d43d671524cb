package problem

import (
	"fmt"
	"slices"
)

// Adder adds problems of one rule to a list.
type Adder struct {
	list *List
	rule string
}

// Rule names the problem that is added next, as in problems.Rule("unknown-field").Warnf(at, ...).
func (l *List) Rule(name string) Adder { return Adder{l, name} }

// Errorf adds an error.
func (a Adder) Errorf(at Place, format string, args ...any) { a.Addf(Error, at, format, args...) }

// Warnf adds a warning.
func (a Adder) Warnf(at Place, format string, args ...any) { a.Addf(Warning, at, format, args...) }

// Addf adds a problem of any severity.
func (a Adder) Addf(severity Severity, at Place, format string, args ...any) {
	*a.list = append(*a.list, Problem{Place: at, Severity: severity, Rule: a.rule, Message: fmt.Sprintf(format, args...)})
}

// Under returns the problems, with a rule for those that have none.
func (l List) Under(rule string) List {
	l = slices.Clone(l)
	for i := range l {
		if l[i].Rule == "" {
			l[i].Rule = rule
		}
	}
	return l
}
