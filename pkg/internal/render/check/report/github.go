package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
)

// GitHub writes the workflow commands by which GitHub Actions shows each finding at its line.
func GitHub(out io.Writer, verdict check.Verdict) error {
	var text strings.Builder
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	files := newLocator(verdict)
	for _, p := range verdict.Problems {
		at, said := files.locate(p)
		fmt.Fprintf(&text, "::%s ", p.Severity)
		if at.File != "" {
			fmt.Fprintf(&text, "file=%s,", property.Replace(at.File))
		}
		if at.Line > 0 {
			fmt.Fprintf(&text, "line=%d,", at.Line)
		}
		fmt.Fprintf(&text, "title=%s::%s\n", property.Replace(p.Rule), message.Replace(said))
	}
	fmt.Fprintf(&text, "::notice title=idpbuilder validate::%s\n", message.Replace(Coverage(verdict)))
	_, err := io.WriteString(out, text.String())
	return err
}
