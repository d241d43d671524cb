package format

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff"
)

//go:embed page.html
var pageTemplate string

//go:embed page.css
var pageStyle string

//go:embed page.js
var pageScript string

// longestFold bounds the unchanged lines that the page holds between two hunks, since a CRD has thousands.
const longestFold = 300

// node is an Application in the page's tree. One that is unchanged has only a name, and children that are not.
type node struct {
	Name     string
	App      *diff.Application
	ID       int
	Children []*node
}

func treeOf(apps []diff.Application) []*node {
	var root node
	for i := range apps {
		at := &root
		for depth, name := range apps[i].Path {
			if kind := apps[i].Kind; kind == diff.CoreKind || kind == diff.PackageKind {
				name = kind + " " + name
			}
			// They are in order, so any node of this name is the last.
			last, isOwn := len(at.Children)-1, depth == len(apps[i].Path)-1
			if last < 0 || at.Children[last].Name != name || isOwn {
				at.Children = append(at.Children, &node{Name: name})
			}
			at = at.Children[len(at.Children)-1]
		}
		at.App, at.ID = &apps[i], i
	}
	return root.Children
}

// HTML writes a report as one page, whose policy lets it load nothing and run only its own script.
func HTML(out io.Writer, r *diff.Report) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"title": title, "fate": fate, "sign": sign, "table": table,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	// Browsers hash a script after they have changed its line ends, and Git may have checked it out with others.
	style, script := strings.ReplaceAll(pageStyle, "\r", ""), strings.ReplaceAll(pageScript, "\r", "")
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	buffer := bufio.NewWriter(out)
	err = page.Execute(buffer, map[string]any{
		"Report": r, "Verdict": verdict(r), "Tallies": talliesOf(r), "Sections": sectionsOf(r),
		"Tree":  treeOf(r.Applications),
		"Style": template.CSS(style), "Script": template.JS(script),
		"Policy": "default-src 'none'; base-uri 'none'; style-src " + hash(style) + "; script-src " + hash(script),
	})
	return cmp.Or(err, buffer.Flush())
}

// table writes an object's lines. A template would take ten times as long over each.
func table(o diff.Object) template.HTML {
	var out strings.Builder
	fold := func(lines []diff.Line) {
		if label := plural(len(lines), "unchanged line"); len(lines) > longestFold {
			out.WriteString(`<div class="gap">` + label + `</div>`)
		} else if len(lines) > 0 {
			out.WriteString(`<details class="fold"><summary>` + label + `</summary>`)
			writeRuns(&out, lines)
			out.WriteString(`</details>`)
		}
	}
	done := 0
	for _, hunk := range o.Hunks {
		fold(o.Lines[done:hunk.Start])
		if _, field, _ := strings.Cut(hunk.Header(), " @@ "); field != "" {
			out.WriteString(`<div class="field">` + html.EscapeString(field) + `</div>`)
		}
		writeRuns(&out, hunk.Lines)
		done = hunk.Start + len(hunk.Lines)
	}
	fold(o.Lines[done:])
	return template.HTML(out.String())
}

// writeRuns writes each run of equal or of changed lines as two columns, which the style sets side by side or stacks.
func writeRuns(out *strings.Builder, lines []diff.Line) {
	for len(lines) > 0 {
		equal := lines[0].Mark == diff.Same
		length := slices.IndexFunc(lines, func(line diff.Line) bool { return (line.Mark == diff.Same) != equal })
		if length < 0 {
			length = len(lines)
		}
		without := func(mark diff.Mark) []diff.Line {
			return slices.DeleteFunc(slices.Clone(lines[:length]), func(line diff.Line) bool { return line.Mark == mark })
		}
		old, now := without(diff.Written), without(diff.Deleted)
		out.WriteString(`<div class="run ` + map[bool]string{true: "equal", false: "edit"}[equal] + `"><div class="old">`)
		writeColumn(out, old, now, func(line diff.Line) int { return line.Old })
		out.WriteString(`</div><div class="new">`)
		writeColumn(out, now, old, func(line diff.Line) int { return line.New })
		out.WriteString("</div></div>\n")
		lines = lines[length:]
	}
}

// writeColumn stresses, in a line that has one of the same field beside it, the part that differs.
func writeColumn(out *strings.Builder, lines, beside []diff.Line, number func(diff.Line) int) {
	for i, line := range lines {
		text := html.EscapeString(line.Text)
		if line.Mark != diff.Same && i < len(beside) && beside[i].Path == line.Path {
			own, other := []rune(line.Text), []rune(beside[i].Text)
			start, end := 0, 0
			for start < min(len(own), len(other)) && own[start] == other[start] {
				start++
			}
			for start+end < min(len(own), len(other)) && own[len(own)-1-end] == other[len(other)-1-end] {
				end++
			}
			escape := func(part []rune) string { return html.EscapeString(string(part)) }
			text = escape(own[:start]) + "<em>" + escape(own[start:len(own)-end]) + "</em>" + escape(own[len(own)-end:])
		}
		fmt.Fprintf(out, "<p data-n=\"%d\">%s</p>", number(line), text)
	}
}
