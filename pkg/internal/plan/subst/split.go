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

// cutName cuts text at the brace that ends a reference. Those of an ApplicationSet's {{ … }} are part of the name.
func cutName(text string) (name, rest string, closed bool) {
	for at := 0; ; {
		end := strings.Index(text[at:], "}")
		if end < 0 {
			return text, "", false
		}
		if end += at; !strings.Contains(text[at:end], "{{") || !strings.HasPrefix(text[end:], "}}") {
			return text[:end], text[end+1:], true
		}
		at = end + len("}}")
	}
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
			name, rest, closed := cutName(after)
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
