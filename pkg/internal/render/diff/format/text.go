package format

import (
	"bufio"
	"fmt"
	"io"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff"
)

// The terminal's styles.
const (
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

// Text writes a report for a terminal or a log.
func Text(out io.Writer, r *diff.Report, color bool) error {
	buffer := bufio.NewWriter(out)
	paint := func(style, text string) string {
		if !color || style == "" {
			return text
		}
		return "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(buffer, format+"\n", args...) } // Flush has the error.

	say("%s, compared with %s", paint(bold, verdict(r)), r.Base)
	for _, t := range talliesOf(r) {
		say("  %s", t)
	}
	for _, s := range sectionsOf(r) {
		style, width := map[bool]string{true: red}[s.Grave], 0
		say("\n%s", paint(bold, fmt.Sprintf("%s (%d)", s.Title, len(s.Items))))
		for _, one := range s.Items {
			if one.Label != "" {
				width = max(width, len(one.Label)+2)
			}
		}
		for _, one := range s.Items {
			say("  %s%s", paint(style, fmt.Sprintf("%-*s", width, one.Label)), one.Text)
		}
	}
	styles := map[string]string{"+": green, "-": red, "~": yellow, ">": yellow}
	for _, app := range r.Applications {
		say("\n%s %s: %s", paint(styles[sign(app.Change)], sign(app.Change)), paint(bold, title(app)), app.Change)
		for _, o := range app.All() {
			say("  %s %s: %s", paint(styles[sign(o.Change)], sign(o.Change)), paint(bold, o.String()), fate(o))
			for _, hunk := range o.Hunks {
				say("    %s", paint(cyan, hunk.Header()))
				for _, line := range hunk.Lines {
					say("    %s", paint(styles[string(line.Mark)], string(line.Mark)+line.Text))
				}
			}
		}
	}
	return buffer.Flush()
}
