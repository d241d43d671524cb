package format

import (
	"fmt"
	"html"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff"
)

const (
	// CommentSize is the most that GitHub takes in a comment.
	CommentSize = 65536
	// LeastSize is what a summary may need.
	LeastSize = 2000

	// A report that must be cut keeps at least this much of each object that it shows, and of each line.
	leastLines = 30
	leastWidth = 400
	// For each object that it shows, it keeps this many entries of each list, and of those that are grave.
	entriesPerObject = 2
	gravePerObject   = 10
)

// limits say how much of a report is written.
type limits struct{ objects, lines, width, entries, grave int }

// Markdown writes a report in at most size bytes, which are never fewer than its characters. To fit, it first
// shortens the longest objects, then leaves objects out, and shortens the lists last. It says what it has cut.
func Markdown(out io.Writer, r *diff.Report, size int) error {
	sections, apps := sectionsOf(r), slices.Clone(r.Applications)
	best := ""
	fits := func(most limits) bool {
		c := comment{limits: most, size: size}
		if c.write(r, sections, apps); c.Len() <= size {
			best = c.String()
		}
		return c.Len() <= size
	}
	if !fits(limits{size, size, size, size, size}) {
		apps = dangerousFirst(apps, func(app diff.Application) bool { return app.Dangerous })
		sort.Search(size, func(n int) bool { return !fits(limits{size, leastLines + n, leastWidth, size, size}) })
	}
	if best == "" {
		sort.Search(size, func(n int) bool {
			return !fits(limits{n, leastLines, leastWidth, (n + 1) * entriesPerObject, (n + 1) * gravePerObject})
		})
	}
	for grave := gravePerObject; best == "" && grave >= 0; grave-- {
		fits(limits{width: leastWidth / 2, grave: grave})
	}
	_, err := io.WriteString(out, best)
	return err
}

func dangerousFirst[T any](all []T, isDangerous func(T) bool) []T {
	rank := map[bool]int{false: 1}
	return slices.SortedStableFunc(slices.Values(all),
		func(a, b T) int { return rank[isDangerous(a)] - rank[isDangerous(b)] })
}

// comment is one attempt at a report. The user's texts are all in code, where they make no markup, link or mention.
type comment struct {
	strings.Builder
	limits
	size int
	cut  struct{ entries, applications, objects, lines, ends int }
}

func (c *comment) say(format string, args ...any) { _, _ = fmt.Fprintf(c, format+"\n", args...) }

func (c *comment) write(r *diff.Report, sections []section, apps []diff.Application) {
	c.say("### Rendered diff: %s\n\nCompared with %s.\n", verdict(r), c.code(r.Base))
	for _, t := range talliesOf(r) {
		c.say("- %s", t)
	}
	for _, s := range sections {
		c.say("\n#### %s (%d)\n", s.Title, len(s.Items))
		shown := min(len(s.Items), map[bool]int{true: c.grave, false: c.entries}[s.Grave])
		for _, one := range s.Items[:shown] {
			if c.WriteString("- "); one.Label != "" {
				c.WriteString("**" + one.Label + "** ")
			}
			c.say("%s", c.code(one.Text))
		}
		if rest := len(s.Items) - shown; rest > 0 {
			c.say("- … and %d more", rest)
			c.cut.entries += rest
		}
	}
	if len(apps) > 0 {
		c.say("\n#### Changes")
	}
	for _, app := range apps {
		if c.Len() > c.size {
			return
		}
		c.application(app, len(apps) == 1)
	}
	c.sayWhatWasCut()
}

func (c *comment) application(app diff.Application, only bool) {
	objects := app.All()
	if c.objects == 0 {
		if c.cut.objects += len(objects); c.entries == 0 {
			c.cut.applications++
		} else {
			c.entries--
			c.say("\n- %s %s, in %s that are not shown", c.code(title(app)), app.Change, plural(len(objects), "object"))
		}
		return
	}
	c.say("\n<details%s><summary><code>%s</code> %s</summary>",
		map[bool]string{true: " open"}[only || app.Dangerous], html.EscapeString(c.shorten(title(app))), app.Change)
	for i, o := range dangerousFirst(objects, func(o diff.Object) bool { return o.Dangerous }) {
		if c.objects == 0 || c.Len() > c.size {
			c.say("\n… and %s more", plural(len(objects)-i, "object"))
			c.cut.objects += len(objects) - i
			break
		}
		c.objects--
		c.object(o)
	}
	c.say("\n</details>")
}

func (c *comment) object(o diff.Object) {
	if c.say("\n%s", c.code(o.String()+": "+fate(o))); o.Diff == "" {
		return
	}
	var lines []string
	for line := range strings.Lines(o.Diff) {
		if len(lines) == c.lines {
			break
		}
		lines = append(lines, c.shorten(strings.TrimSuffix(line, "\n")))
	}
	text := strings.Join(lines, "\n")
	fence := backticksAround(text, 3)
	c.say("\n%sdiff\n%s\n%[1]s", fence, text)
	if rest := strings.Count(o.Diff, "\n") - len(lines); rest > 0 {
		c.say("\n… and %s more", plural(rest, "line"))
		c.cut.lines += rest
	}
}

func (c *comment) sayWhatWasCut() {
	var parts []string
	for _, one := range []struct {
		number     int
		noun, rest string
	}{
		{c.cut.entries, "line", " of the summary"}, {c.cut.applications, "Application", ""}, {c.cut.objects, "object", ""},
		{c.cut.lines, "line", " of the objects shown"}, {c.cut.ends, "end", " of long lines"},
	} {
		if one.number > 0 {
			parts = append(parts, plural(one.number, one.noun)+one.rest)
		}
	}
	if len(parts) > 0 {
		c.say("\n**Cut to fit %d characters:** %s. `idpbuilder diff -o html` shows everything.", c.size,
			strings.Join(parts, ", "))
	}
}

func (c *comment) shorten(text string) string {
	if len(text) <= c.width {
		return text
	}
	c.cut.ends++
	return strings.ToValidUTF8(text[:c.width], "") + "…"
}

func (c *comment) code(text string) string {
	text = c.shorten(text)
	if strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return backticksAround(text, 1) + text + backticksAround(text, 1)
}

// backticksAround returns more backticks than the text has in a row.
func backticksAround(text string, least int) string {
	run := 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
