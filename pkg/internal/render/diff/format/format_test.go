package format

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff"
)

// markup is a user's text that would do something in each format, if it were not kept as text.
const markup = "</summary></details><img src=x onerror=window.ran=1><script>window.ran=1</script>" +
	" ``` @someone [a](b) \x1b[2J"

// sample compares some Applications below one root. Each has a ConfigMap whose file has many changed lines, and the
// last one loses a claim.
func sample(t testing.TB, applications, lines int) *diff.Report {
	side := func(version string) diff.Side {
		root := &diff.Owner{Kind: diff.ApplicationKind, Name: "root"}
		owners := []*diff.Owner{root}
		for i := range applications {
			name, file := fmt.Sprintf("app-%03d", i), "```\n"
			for line := range lines {
				file += fmt.Sprintf("setting %d of %s is é%s\n", line, name, version)
			}
			object := func(kind, name string, data map[string]any) yamldoc.Document {
				return yamldoc.Document{Node: yamldoc.NodeOf(map[string]any{
					"apiVersion": "v1", "kind": kind, "metadata": map[string]any{"name": name, "namespace": "web"}, "data": data,
				})}
			}
			app := &diff.Owner{Kind: diff.ApplicationKind, Name: name, Parent: root}
			app.Objects = append(app.Objects, object("ConfigMap", name, map[string]any{"file": file, markup: markup + version}))
			if i == 0 {
				app.Name, app.Varies = markup, []string{"now"}
			}
			if i == applications-1 && version == "old" {
				app.Objects = append(app.Objects, object("PersistentVolumeClaim", markup, nil))
			}
			owners = append(owners, app)
		}
		return diff.Side{Owners: owners}
	}
	t.Helper()
	return diff.Compare(side("old"), side("new"), diff.SchemasOf("")).Report(markup, 3)
}

func written(t *testing.T, write func(io.Writer) error) string {
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextHasOnlyItsOwnColours(t *testing.T) {
	r := sample(t, 2, 2)
	plain := written(t, func(out io.Writer) error { return Text(out, r, false) })
	coloured := written(t, func(out io.Writer) error { return Text(out, r, true) })
	if strings.Contains(plain, "\x1b") || plain == coloured ||
		regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(coloured, "") != plain {
		t.Errorf("without colour:\n%q\nwith colour:\n%q", plain, coloured)
	}
}

// outsideCode returns what a CommonMark reader would take for markup: all but the fences and the spans of code.
func outsideCode(t *testing.T, text string) string {
	var rest strings.Builder
	fence, ticks := "", regexp.MustCompile("`+")
	for line := range strings.Lines(text) {
		if fence != "" {
			if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, "`") == "" {
				fence = ""
			}
			continue
		} else if run := ticks.FindString(line); len(run) >= 3 && line == run+"diff\n" {
			fence = run
			continue
		} else if strings.HasPrefix(line, "<details") {
			rest.WriteString(regexp.MustCompile(`<code>[^<>]*</code>`).ReplaceAllString(line, ""))
			continue
		}
		open, from := "", 0
		for _, at := range ticks.FindAllStringIndex(line, -1) {
			if run := line[at[0]:at[1]]; open == "" {
				rest.WriteString(line[from:at[0]])
				open, from = run, at[0]
			} else if run == open {
				open, from = "", at[1]
			}
		}
		rest.WriteString(line[from:])
	}
	if fence != "" {
		t.Error("a fence is left open")
	}
	return rest.String()
}

func TestMarkdownFitsAndSaysWhatItCut(t *testing.T) {
	for _, c := range []struct {
		applications, lines, size int
		cut                       string
	}{
		{3, 5, CommentSize, ""},
		{3, 2000, CommentSize, `\d+ lines of the objects shown`},
		{900, 5, CommentSize, `\d+ Applications, \d+ objects`},
		{50, 100, 10_000, `\d+ objects, \d+ lines`},
		{50, 100, LeastSize, `\d+ Applications`},
	} {
		r := sample(t, c.applications, c.lines)
		text := written(t, func(out io.Writer) error { return Markdown(out, r, c.size) })
		_, notice, _ := strings.Cut(text, "**Cut to fit")
		markup := outsideCode(t, text)
		switch {
		case len(text) > c.size || c.cut != "" && len(text) < c.size/2 || !utf8.ValidString(text):
			t.Errorf("%v: it has %d bytes, or is not valid", c, len(text))
		case (notice == "") != (c.cut == "") || !regexp.MustCompile(c.cut).MatchString(notice):
			t.Errorf("%v: the notice is %q", c, notice)
		case !strings.Contains(text, "- **pruned** "):
			t.Errorf("%v: the danger is gone", c)
		case strings.Count(markup, "<details") != strings.Count(markup, "</details>") ||
			regexp.MustCompile(`<img|@|\[a`).MatchString(markup):
			t.Errorf("%v: the user's text is markup:\n%s", c, markup)
		}
	}
}

func TestPageKeepsTextAsText(t *testing.T) {
	page, err := html.Parse(strings.NewReader(written(t, func(out io.Writer) error { return HTML(out, sample(t, 2, 2)) })))
	if err != nil {
		t.Fatal(err)
	}
	elements, texts := map[string]int{}, ""
	for node := range page.Descendants() {
		if node.Type == html.TextNode {
			texts += node.Data
		}
		elements[node.Data]++
		for _, attribute := range node.Attr {
			if attribute.Key == "src" || attribute.Key == "href" && attribute.Val[0] != '#' {
				t.Errorf("the page refers to %s", attribute.Val)
			}
		}
	}
	if elements["script"] != 1 || elements["img"] != 0 ||
		!strings.Contains(texts, strings.ReplaceAll(markup, "\x1b", `\x1b`)) {
		t.Errorf("the page has %d scripts and %d pictures, and the text %s", elements["script"], elements["img"], texts)
	}
}
