package spec

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// placeholders matches what a Secret's template may hold. That is a small part of Go's templates, with no loops.
func placeholders() *regexp.Regexp {
	return regexp.MustCompile(`\{\{\s*(?:\.([\w.-]+)|namespace)\s*(?:\|\s*(urlquery|b64enc|toJson)\s*)?\}\}`)
}

// TemplateKeys returns the keys that a template reads.
func TemplateKeys(template string) (keys []string) {
	for _, match := range placeholders().FindAllStringSubmatch(template, -1) {
		if match[1] != "" {
			keys = append(keys, match[1])
		}
	}
	return keys
}

// Fill returns a template with the values of other keys in it.
func Fill(template, namespace string, values map[string]string) string {
	pattern := placeholders()
	return pattern.ReplaceAllStringFunc(template, func(placeholder string) string {
		match, value := pattern.FindStringSubmatch(placeholder), namespace
		if match[1] != "" {
			value = values[match[1]]
		}
		switch match[2] {
		case "urlquery": // A plus sign stands for a space only in a query.
			return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
		case "b64enc":
			return base64.StdEncoding.EncodeToString([]byte(value))
		case "toJson":
			text, _ := json.Marshal(value) // A string cannot fail.
			return string(text)
		}
		return value
	})
}

func templateFault(template string, keys map[string]Key) string {
	if _, rest, found := strings.Cut(placeholders().ReplaceAllString(template, ""), "{{"); found {
		rest, _, _ = strings.Cut(rest, "}}")
		return fmt.Sprintf("has {{%.40s}} in its template: write {{ .KEY }} or {{ namespace }}, "+
			"and after that at most one of | urlquery, | b64enc and | toJson", rest)
	}
	for _, name := range TemplateKeys(template) {
		if key, known := keys[name]; !known {
			return "reads ." + name + ", which the Secret lacks" + problem.Suggest(name, slices.Collect(maps.Keys(keys)))
		} else if key.Template != nil {
			return fmt.Sprintf("reads .%s, which is a template too: write it out", name)
		}
	}
	return ""
}
