package report

import (
	"fmt"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
)

// The most that the text lists. The JSON has everything.
const (
	maxReasons = 20
	maxNames   = 4
)

// Coverage says what was checked, and what was not and why.
func Coverage(verdict check.Verdict) string {
	counts := verdict.Checked
	text := "Checked " + count(counts.Objects, "object") + " in " + count(counts.Applications, "Application")
	if counts.ApplicationSets > 0 {
		text += ", and " + count(counts.ApplicationSets, "ApplicationSet")
	}
	if text += "."; verdict.Silenced > 0 {
		text += " Silenced " + count(verdict.Silenced, "finding") + "."
	}
	var reasons []string
	names := map[string][]string{}
	for _, omission := range verdict.NotChecked {
		if names[omission.Reason] == nil {
			reasons = append(reasons, omission.Reason)
		}
		names[omission.Reason] = append(names[omission.Reason], omission.What)
	}
	lines := []string{text}
	if len(reasons) > 0 {
		lines = append(lines, "Not checked:")
	}
	for _, reason := range reasons[:min(len(reasons), maxReasons)] {
		what := strings.Join(names[reason][:min(len(names[reason]), maxNames)], ", ")
		if more := len(names[reason]) - maxNames; more > 0 {
			what += fmt.Sprintf(" and %d more", more)
		}
		lines = append(lines, "  "+what+": "+reason)
	}
	if more := len(reasons) - maxReasons; more > 0 {
		lines = append(lines, "  and more for "+count(more, "other reason")+", which -o json lists")
	}
	return strings.Join(lines, "\n")
}

func count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}
