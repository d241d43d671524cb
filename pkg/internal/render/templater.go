package render

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// parameters is one result of a generator.
type parameters = map[string]any

// templater fills in an ApplicationSet's strings.
type templater struct {
	// goTemplate is nil for the plain {{name}} syntax.
	goTemplate *template.Template
	// parsed holds Go templates by their text.
	parsed map[string]*template.Template
}

// sprigFunctions leaves out those that read this machine's environment or use the network.
func sprigFunctions() template.FuncMap {
	functions := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(functions, name)
	}
	return functions
}

func newTemplater(useGo bool, options []string) (templater, error) {
	if !useGo {
		return templater{}, nil
	}
	for _, option := range options {
		if !regexp.MustCompile(`^missingkey=(default|invalid|zero|error)$`).MatchString(option) {
			return templater{}, fmt.Errorf("unknown option %q in goTemplateOptions: the usual one is missingkey=error", option)
		}
	}
	base := template.New("").Option(options...).Funcs(sprigFunctions()).Funcs(template.FuncMap{
		"normalize": normalize,
		"slugify":   slugify,
		"toYaml": func(value any) (string, error) {
			text, err := kubeyaml.Marshal(value)
			return strings.TrimSuffix(string(text), "\n"), err
		},
		"fromYaml":      fromYAML[map[string]any],
		"fromYamlArray": fromYAML[[]any],
	})
	return templater{base, map[string]*template.Template{}}, nil
}

func fromYAML[T any](text string) (value T, err error) {
	err = kubeyaml.Unmarshal([]byte(text), &value)
	return value, err
}

func (t templater) fill(text string, params parameters) (string, error) {
	return t.fillWith(text, params, false)
}

// fillWith is fill, which when strict fails for a missing parameter whatever the set's options say.
func (t templater) fillWith(text string, params parameters, strict bool) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	var out strings.Builder
	if t.goTemplate == nil {
		for {
			before, rest, _ := strings.Cut(text, "{{")
			tag, after, closed := strings.Cut(rest, "}}")
			if !closed {
				return out.String() + text, nil
			}
			value, known := params[strings.TrimSpace(tag)].(string)
			if !known {
				value = "{{" + tag + "}}"
			}
			out.WriteString(before + value)
			text = after
		}
	}
	key := fmt.Sprint(strict, " ", text)
	if t.parsed[key] == nil {
		parsed, err := t.goTemplate.Clone()
		if err != nil {
			return "", err
		}
		if strict {
			parsed.Option("missingkey=error")
		}
		if t.parsed[key], err = parsed.Parse(text); err != nil {
			return "", err
		}
	}
	err := t.parsed[key].Execute(&out, params)
	return out.String(), err
}

// fillAll returns a value's JSON form with every key and string filled in. In a generator, an entry of
// its values that needs a parameter not yet known is left for later.
func (t templater) fillAll(typed any, params parameters, isGenerator bool) (filled any, failure error) {
	if err := convert(typed, &filled); err != nil || len(params) == 0 {
		return filled, err
	}
	var visit func(value any, path []string) any
	visit = func(value any, path []string) any {
		switch value := value.(type) {
		case string:
			later := isGenerator && len(path) == 3 && path[1] == "values"
			text, err := t.fillWith(value, params, later)
			if err != nil && later {
				return value
			} else if err != nil {
				failure = cmp.Or(failure, fmt.Errorf("%s: %w", strings.Join(path, "."), err))
			}
			return text
		case []any:
			for i, item := range value {
				value[i] = visit(item, path)
			}
		case map[string]any:
			out := make(map[string]any, len(value))
			for _, key := range slices.Sorted(maps.Keys(value)) {
				if value[key] == nil {
					continue // as Argo CD does, so that a null in valuesObject cannot remove a chart's default
				}
				name, _ := visit(key, append(path, key, "(key)")).(string)
				out[name] = visit(value[key], append(path, key))
			}
			return out
		}
		return value
	}
	filled = visit(filled, nil)
	return filled, failure
}

// flatten returns every scalar as a string, by its dotted path.
func flatten(params parameters) parameters {
	flat := parameters{}
	var visit func(prefix string, value any)
	visit = func(prefix string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				visit(prefix+"."+key, inner)
			}
		case map[string]string:
			for key, inner := range value {
				visit(prefix+"."+key, inner)
			}
		case []any:
			for i, inner := range value {
				visit(fmt.Sprint(prefix, ".", i), inner)
			}
		default:
			flat[prefix[1:]] = fmt.Sprint(value)
		}
	}
	visit("", params)
	return flat
}

// normalize makes a DNS name of any text.
func normalize(text string) string {
	text = strings.Map(func(r rune) rune {
		if r == '.' || 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(text))
	return strings.Trim(text[:min(len(text), 253)], "-.")
}

// slugify takes [length [whole words]] text, and returns the text as words joined by single dashes.
func slugify(args ...any) (string, error) {
	length, wholeWords, text, ok := 50, true, "", len(args) > 0
	if ok {
		text, ok = args[len(args)-1].(string)
	}
	if ok && len(args) > 1 {
		length, ok = args[0].(int)
	}
	if ok && len(args) > 2 {
		wholeWords, ok = args[1].(bool)
	}
	if !ok || length < 0 {
		return "", fmt.Errorf("want [length [true|false]] text, got %v", args)
	}
	if text = normalize(text); !wholeWords {
		text = text[:min(len(text), length)]
	}
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '-' || r == '.' }), "-")
	if length == 0 || len(text) <= length {
		return text, nil
	}
	if end := strings.LastIndex(text[:length+1], "-"); end >= 0 {
		length = end
	}
	return text[:length], nil
}
