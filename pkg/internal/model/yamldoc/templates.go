package yamldoc

import (
	"fmt"
	"regexp"
	"strings"
)

// MaskTemplates puts a plain word in place of each {{ … }}, so that text which is to become YAML can be read as YAML.
// unmask puts them back.
func MaskTemplates(text string) (masked string, unmask func(string) string) {
	var pairs []string
	masked = regexp.MustCompile(`\{\{.*?\}\}`).ReplaceAllStringFunc(text, func(template string) string {
		word := fmt.Sprintf("idpmask%dx", len(pairs))
		pairs = append(pairs, word, template)
		return word
	})
	return masked, strings.NewReplacer(pairs...).Replace
}
