package subst

import (
	"fmt"
	"strings"
)

// part is literal text, or the name inside a reference.
type part struct {
	text      string
	reference bool
}

// split cuts text at its references and escapes. Any other ${…} is literal.
func split(text string) ([]part, error) {
	var parts []part
	literal := func(text string) {
		if text != "" {
			parts = append(parts, part{text: text})
		}
	}
	for {
		before, after, found := strings.Cut(text, "${")
		switch {
		case !found:
			literal(text)
			return parts, nil
		case strings.HasSuffix(before, "$"):
			literal(before + "{")
			text = after
		case strings.HasPrefix(after, "idp.") || strings.HasPrefix(after, "values."):
			name, rest, closed := strings.Cut(after, "}")
			if !closed {
				return nil, fmt.Errorf("${%.40s has no closing }: add one, or write $${ for a literal ${", after)
			}
			literal(before)
			parts, text = append(parts, part{text: name, reference: true}), rest
		default:
			literal(before + "${")
			text = after
		}
	}
}
