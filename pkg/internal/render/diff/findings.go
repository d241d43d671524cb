package diff

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// NewFindings returns what validate says of the later side and not of the earlier. A finding that has only moved,
// in its file or with its object to another, is not new.
func NewFindings(before, after problem.List) (found problem.List) {
	lines := regexp.MustCompile(`(line |\w:)\d+`)
	key := func(p problem.Problem) [4]string {
		return [4]string{p.Rule, string(p.Severity), cmp.Or(p.Object, p.File), lines.ReplaceAllString(p.Message, "$1")}
	}
	known := map[[4]string]int{}
	for _, p := range before {
		known[key(p)] += 1 + p.More
	}
	for _, p := range after {
		if known[key(p)] -= 1 + p.More; known[key(p)] < 0 {
			found = append(found, p)
		}
	}
	return found
}

func (c *Comparison) findings(secrets *secrets) (dangers []Danger) {
	for _, p := range c.Findings {
		object := strings.Replace(p.Object, "/", " ", 1)
		dangers = append(dangers,
			Danger{FindingDanger, printable(p.Application), printable(object), string(p.Severity) + ": " + secrets.fault(p)})
	}
	return dangers
}
