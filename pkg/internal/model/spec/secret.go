package spec

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// Secret asks for a Secret in each of some namespaces.
type Secret struct {
	Located
	Name         string                  `json:"name"`
	Namespaces   []string                `json:"namespaces,omitempty"`
	NamespacesOf string                  `json:"namespacesOf,omitempty"`
	Generate     []string                `json:"generate,omitempty"`
	PerNamespace bool                    `json:"perNamespace,omitempty"`
	Literals     map[string]string       `json:"literals,omitempty"`
	FromEnv      map[string]string       `json:"fromEnv,omitempty"`
	FromFile     map[string]string       `json:"fromFile,omitempty"`
	Templates    map[string]string       `json:"templates,omitempty"`
	ByNamespace  map[string]SecretValues `json:"byNamespace,omitempty"`
}

// SecretValues say where the keys that are not generated come from.
type SecretValues struct {
	Literals  map[string]string `json:"literals,omitempty"`
	FromEnv   map[string]string `json:"fromEnv,omitempty"`
	FromFile  map[string]string `json:"fromFile,omitempty"`
	Templates map[string]string `json:"templates,omitempty"`
}

// Key says where one key's value comes from. Only a variable or a file may have a second source, as its default.
type Key struct {
	Generated         bool
	Literal, Template *string
	Variable, File    string
}

// Private names the variable or the file that the user supplies the value in, or is empty.
func (k Key) Private() string {
	if k.Variable != "" {
		return "$" + k.Variable
	}
	return k.File
}

// HasDefault reports whether the key has a value if the user supplies none.
func (k Key) HasDefault() bool { return k.Generated || k.Literal != nil }

// Keys returns those that the Secret has in a namespace. One under byNamespace takes the place of the common one.
func (s Secret) Keys(namespace string) map[string]Key {
	keys := SecretValues{s.Literals, s.FromEnv, s.FromFile, s.Templates}.keys()
	for _, name := range s.Generate {
		key := keys[name]
		key.Generated = true
		keys[name] = key
	}
	maps.Copy(keys, s.ByNamespace[namespace].keys())
	return keys
}

func (v SecretValues) keys() map[string]Key {
	keys := map[string]Key{}
	add := func(values map[string]string, set func(*Key, string)) {
		for name, value := range values {
			key := keys[name]
			set(&key, value)
			keys[name] = key
		}
	}
	add(v.Literals, func(k *Key, value string) { k.Literal = &value })
	add(v.Templates, func(k *Key, value string) { k.Template = &value })
	// An empty name must not pass for no source.
	add(v.FromEnv, func(k *Key, value string) { k.Variable = cmp.Or(value, " ") })
	add(v.FromFile, func(k *Key, value string) { k.File = cmp.Or(value, " ") })
	return keys
}

func (s Secret) check(valid validator) (problems problem.List) {
	valid(s.At, "the Secret name", s.Name, validation.IsDNS1123Subdomain)
	for _, namespace := range s.Namespaces {
		valid(s.At, "the namespace", namespace, validation.IsDNS1123Label)
	}
	if len(s.Namespaces) == 0 && s.NamespacesOf == "" || len(s.Keys(""))+len(s.ByNamespace) == 0 {
		problems.Errorf(s.At, "Secret %s needs at least one namespace and one key", s.Name)
	}
	if s.PerNamespace && len(s.Generate) == 0 {
		problems.Errorf(s.At, "Secret %s generates no key, so perNamespace has no effect: "+
			"byNamespace gives a namespace other values", s.Name)
	}
	for _, namespace := range append(slices.Collect(maps.Keys(s.ByNamespace)), "") {
		keys := s.Keys(namespace)
		for name, key := range keys {
			valid(s.At, "the key", name, validation.IsConfigMapKey)
			if fault := key.fault(keys); fault != "" {
				problems.Errorf(s.At, "the key %s of Secret %s %s", name, s.Name, fault)
			}
		}
	}
	return problems.Sorted()
}

func (k Key) fault(others map[string]Key) string {
	switch {
	case k.Generated && k.Literal != nil, k.Variable != "" && k.File != "",
		k.Template != nil && (k.HasDefault() || k.Private() != ""):
		return "has two sources: keep one"
	case k.Variable != "" && !isVariable(k.Variable):
		// The text stays out of the message, since it may be the value itself.
		return "needs the name of a variable under fromEnv, such as API_KEY, with no $"
	case k.File == " ":
		return "needs a path under fromFile"
	case k.Template != nil:
		return templateFault(*k.Template, others)
	}
	return ""
}

func isVariable(name string) bool { return regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(name) }
