package diff

import (
	"encoding/base64"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const (
	// shortestSecret is the least that is looked for outside its Secret, and only as a whole word until longSecret.
	shortestSecret = 4
	longSecret     = 8
	// shortestLine keeps the common lines of a file in a Secret from being struck out everywhere.
	shortestLine = 20
)

// secrets knows the values that must not show, wherever else they have been written or copied.
type secrets struct {
	everywhere dictionary
	// options has, for the definition of an owner, those of its options that end up in a Secret at or below it.
	options map[*pair]dictionary

	confidential, public, plain, login, setting, quoting *regexp.Regexp
}

func (c *Comparison) secrets() *secrets {
	s := &secrets{
		everywhere: dictionary{}, options: map[*pair]dictionary{},
		confidential: regexp.MustCompile(
			`(?i)(pass(word|wd|phrase)?|pwd|secret|token|(api|access|secret|private|license|encryption)[._-]?key)$`),
		public: regexp.MustCompile(
			`(?i)(^|[._-])(user(name)?|name(space)?|host(name)?|port|database|type|project|region|server|url)$`),
		plain:   regexp.MustCompile(`^([a-z]{1,12}|\d{1,5}|(/[a-z.-]{1,12})+)$`),
		login:   regexp.MustCompile(`://[^/\s:@]*:([^/\s@]+)@`),
		setting: regexp.MustCompile(`([\w.-]+)["']?\s*[:=]\s*["']?([^\s"',;&]+)`),
		quoting: regexp.MustCompile(
			`(?is)(kustomize|helm|jsonnet): .*(literal source|env source|stringData|kind\W{1,6}Secret|v1 Secret)`),
	}
	for _, owner := range slices.Concat(c.before.Owners, c.after.Owners) {
		var held []string
		for _, doc := range owner.Objects {
			if doc.Kind() == "Secret" {
				held = append(held, s.addSecret(doc.Unstructured().Object)...)
			}
		}
		if len(held) > 0 {
			s.addOptions(owner, strings.Join(held, "\n"), c.pairOf)
		}
		if isUnknown(owner) && !owner.Unreached { // Its error may quote its values.
			s.addWritten(definitionOf(owner).data())
		}
	}
	for _, p := range c.pairs {
		for _, e := range append([]*edit{p.definition}, p.edits...) {
			if e != nil {
				s.addWritten(e.before.data())
				s.addWritten(e.after.data())
			}
		}
	}
	return s
}

func isSecret(data map[string]any) bool {
	_, isReference := data["name"]
	return data["kind"] == "Secret" && !isReference
}

// isOpen reports whether a field of a Secret may show. One that is misspelt may hold the values.
func isOpen(field string) bool {
	return slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable"}, field)
}

// addSecret learns a Secret's values, and returns them.
func (s *secrets) addSecret(secret map[string]any) (values []string) {
	for field, content := range secret {
		if isOpen(field) {
			continue
		}
		visitScalars(field, content, func(key, text string) {
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" {
				if !s.isPublic(key, string(decoded)) {
					s.everywhere.add(text)
				}
				text = string(decoded)
			}
			values = append(values, text)
			s.addValue(key, text)
		})
	}
	return values
}

// isPublic reports whether a value is one of the names and words that other objects are made of as well.
func (s *secrets) isPublic(key, value string) bool {
	return !s.confidential.MatchString(key) &&
		(s.plain.MatchString(value) || s.public.MatchString(key) && !strings.ContainsAny(value, "?\n") && len(value) < 64)
}

func (s *secrets) addValue(key, value string) {
	if s.addLogins(value); s.isPublic(key, value) {
		return
	}
	s.everywhere.add(strings.TrimSpace(value))
	s.everywhere.add(base64.StdEncoding.EncodeToString([]byte(value)))
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine && !strings.HasPrefix(line, "-----") {
			s.everywhere.add(line)
		}
	}
	s.addSettings(value)
}

func (s *secrets) addLogins(text string) {
	if strings.Contains(text, "@") {
		for _, match := range s.login.FindAllStringSubmatch(text, -1) {
			s.addUnlessVariable(match[1])
		}
	}
}

// addSettings learns the passwords in a file or a connection string.
func (s *secrets) addSettings(text string) {
	for _, match := range s.setting.FindAllStringSubmatch(text, -1) {
		s.addIfConfidential(match[1], match[2])
	}
}

func (s *secrets) addIfConfidential(key, value string) {
	if s.confidential.MatchString(key) && !strings.Contains(strings.ToLower(key), "existing") {
		s.addUnlessVariable(value)
	}
}

func (s *secrets) addUnlessVariable(value string) {
	if !strings.HasPrefix(value, "{{") && !strings.HasPrefix(value, "${") && !strings.HasPrefix(value, "$(") {
		s.everywhere.add(value)
	}
}

// addWritten learns from an object that will be shown: the Secrets that it embeds, the passwords in its URLs and,
// for an Application, the options that are named as passwords are. Its Secrets may not have been rendered.
func (s *secrets) addWritten(data map[string]any) {
	visitMaps(data, func(inner map[string]any) {
		if isSecret(inner) {
			s.addSecret(inner)
		}
		if target, _ := inner["target"].(map[string]any); target["kind"] == "Secret" {
			s.addPatch(inner["patch"])
		}
	})
	definition := isDefinition(data)
	visitScalars("", data, func(key, text string) {
		if s.addLogins(text); definition {
			s.addIfConfidential(key, text)
			s.addSettings(text)
		}
		if strings.Contains(text, "Secret") && strings.Contains(text, "kind") {
			docs, _ := yamldoc.Decode("", []byte(text)) // What comes before a fault counts.
			for _, doc := range docs {
				if doc.Node.Kind != yaml.ScalarNode {
					s.addWritten(map[string]any{"": yamldoc.Value(doc.Node)})
				}
			}
		}
	})
}

// addPatch learns the values that a JSON patch gives to a Secret.
func (s *secrets) addPatch(patch any) {
	text, _ := patch.(string)
	docs, _ := yamldoc.Decode("", []byte(text))
	for _, doc := range docs {
		for _, operation := range yamldoc.Items(doc.Node) {
			field, key, _ := strings.Cut(strings.TrimPrefix(yamldoc.String(operation, "path"), "/"), "/")
			s.addSecret(map[string]any{field: map[string]any{key: yamldoc.Value(yamldoc.Get(operation, "value"))}})
		}
	}
}

// addOptions learns which of an Application's options are found in its Secrets. The owners above it, which may
// have passed them down, hide them too.
func (s *secrets) addOptions(owner *Owner, held string, pairOf map[*Owner]*pair) {
	visitMaps(definitionOf(owner).data(), func(source map[string]any) {
		visitScalars("", []any{source["helm"], source["directory"]}, func(key, text string) {
			if text = strings.TrimSpace(text); key == "name" || key == "releaseName" || !strings.Contains(held, text) {
				return
			}
			for above := owner; above != nil; above = above.Parent {
				if s.options[pairOf[above]] == nil {
					s.options[pairOf[above]] = dictionary{}
				}
				s.options[pairOf[above]].add(text)
			}
		})
	})
}

// fault words a problem. A tool that fails on a Secret may quote it, and its values are then not known.
func (s *secrets) fault(p problem.Problem) string {
	if match := s.quoting.FindStringSubmatchIndex(p.Message); match != nil {
		p.Message = p.Message[:match[3]] + " fails with a message that may quote a Secret: `idpbuilder validate` shows it"
	}
	p.Message = s.hider(nil).text(p.Message)
	return printable(strings.Join(strings.Fields(p.String()), " "))
}

// keysOf compares the keys of two Secrets, of which one may be nil.
func keysOf(before, after map[string]any) *Keys {
	values := func(secret map[string]any) map[string]any {
		all := map[string]any{}
		for _, field := range []string{"data", "stringData"} {
			some, _ := secret[field].(map[string]any)
			maps.Copy(all, some)
		}
		return all
	}
	old, now, keys := values(before), values(after), &Keys{[]string{}, []string{}, []string{}}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		if value, kept := now[key]; !kept {
			keys.Removed = append(keys.Removed, printable(key))
		} else if !reflect.DeepEqual(value, old[key]) {
			keys.Changed = append(keys.Changed, printable(key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(now)) {
		if _, had := old[key]; !had {
			keys.Added = append(keys.Added, printable(key))
		}
	}
	return keys
}
