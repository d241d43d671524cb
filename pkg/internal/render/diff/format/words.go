// Package format writes a report as text, Markdown or a page.
package format

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff"
)

// count is a number in the summary.
type count struct {
	Number int
	Word   string
}

// tally is a line of the summary.
type tally struct {
	Noun   string
	Counts []count
}

func talliesOf(r *diff.Report) []tally {
	apps, objects := r.Summary.Applications, r.Summary.Objects
	counts := func(c diff.Counts) []count {
		return []count{{c.Added, "added"}, {c.Removed, "removed"}, {c.Changed, "changed"}}
	}
	return []tally{
		{"Applications", append(counts(apps.Counts), count{apps.Unchanged, "unchanged"})},
		{"Objects", append(counts(objects.Counts), count{objects.Moved, "moved"})},
	}
}

func (t tally) String() string {
	var parts []string
	for _, c := range t.Counts {
		if c.Number > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", c.Number, c.Word))
		}
	}
	return t.Noun + ": " + cmp.Or(strings.Join(parts, ", "), "no change")
}

// verdict sums a report up, and never says "no changes" of what was not compared.
func verdict(r *diff.Report) string {
	switch {
	case len(r.Dangers) > 0:
		return plural(len(r.Dangers), "danger")
	case len(r.Applications) > 0 && len(r.NotCompared) > 0:
		return "Changes, with no danger in what was rendered"
	case len(r.Applications) > 0:
		return "Changes, with no danger found"
	case len(r.NotCompared) > 0:
		return "No changes in what was rendered"
	}
	return "No changes"
}

func plural(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// some names the first few of a list.
func some(names []string) string {
	const few = 3
	if len(names) <= few+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

// section is one list of the summary.
type section struct {
	Title string
	// Grave marks what a reviewer must not pass over.
	Grave bool
	Items []item
}

// item has a Label of our own words, and a Text that may have the user's.
type item struct{ Label, Text string }

// sectionsOf returns the lists that are not empty, the most important first.
func sectionsOf(r *diff.Report) []section {
	dangers, unknown := section{Title: "Dangers", Grave: true}, section{Title: "Not compared", Grave: true}
	images, notes := section{Title: "Images"}, section{Title: "Notes"}
	varying := section{Title: "Random values and timestamps, which are not compared"}
	for _, danger := range r.Dangers {
		dangers.Items = append(dangers.Items, item{danger.Kind, danger.Message})
	}
	for _, n := range r.NotCompared {
		label := map[string]string{"before": "at the base", "after": "in the change", "both": "on both sides"}[n.Side]
		if n.Excluded {
			label = "left out"
		} else if n.Untouched {
			label = "not touched"
		}
		unknown.Items = append(unknown.Items, item{label, strings.TrimPrefix(n.Application+": "+n.Reason, ": ")})
	}
	digest := regexp.MustCompile(`(@sha256:[0-9a-f]{12})[0-9a-f]{52}`)
	for _, image := range r.Images {
		one := item{"changed", image.From + " → " + image.To}
		if image.From == "" {
			one = item{"added", image.To}
		} else if image.To == "" {
			one = item{"removed", image.From}
		}
		one.Text = digest.ReplaceAllString(one.Text, "$1…") + " (" + some(image.Applications) + ")"
		images.Items = append(images.Items, one)
	}
	for _, v := range r.Varying {
		varying.Items = append(varying.Items, item{Text: v.Application + " uses " + strings.Join(v.Functions, ", ")})
	}
	for _, note := range r.Notes {
		notes.Items = append(notes.Items, item{Text: note})
	}
	all := []section{dangers, unknown, images, varying, notes}
	return slices.DeleteFunc(all, func(s section) bool { return len(s.Items) == 0 })
}

// title names an Application with the path to it.
func title(app diff.Application) string { return app.Kind + " " + strings.Join(app.Path, " › ") }

// fate says what becomes of an object.
func fate(o diff.Object) string {
	parts := []string{string(o.Change)}
	if o.From != "" {
		parts[0] = "moved here from " + o.From
	} else if o.To != "" {
		parts[0] = "moved to " + o.To
	}
	if o.Keys != nil && (o.Change == diff.Changed || o.From != "") {
		for i, keys := range [][]string{o.Keys.Added, o.Keys.Removed, o.Keys.Changed} {
			if len(keys) > 0 {
				parts = append(parts, "keys "+[]string{"added", "removed", "changed"}[i]+": "+strings.Join(keys, ", "))
			}
		}
	}
	return strings.Join(parts, "; ")
}

func sign(change diff.Change) string {
	return map[diff.Change]string{diff.Added: "+", diff.Removed: "-", diff.Changed: "~", diff.Moved: ">"}[change]
}
