package schema

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"k8s.io/kube-openapi/pkg/validation/strfmt"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// maxListed is how many of an enum's values a message lists.
const maxListed = 12

func typeOf(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < 1<<53 {
			return "integer"
		}
		return "number"
	}
	return "null"
}

// describe names a JSON type as a user of YAML knows it.
func describe(name string) string {
	switch name {
	case "object":
		return "a mapping"
	case "array":
		return "a list"
	case "integer", "integer or a string":
		return "an " + name
	case "null":
		return "empty"
	}
	return "a " + name
}

func (s *shape) typeName() string {
	if s.IntOrString {
		return "integer or a string"
	}
	return s.Type
}

func (s *shape) takes(value any) bool {
	actual := typeOf(value)
	if s.IntOrString {
		return actual == "integer" || actual == "string"
	}
	return s.Type == "" || s.Type == actual || s.Type == "number" && actual == "integer"
}

// constrained reports whether faults can find anything.
func (s *shape) constrained() bool {
	return s.Type != "object" && s.Type != "array" && (s.Type != "" || s.IntOrString) ||
		s.Pattern != nil || s.Not != nil || len(s.Enum)+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf) > 0 ||
		s.Minimum != nil || s.Maximum != nil || s.MultipleOf != nil ||
		cmp.Or(s.MinLength, s.MaxLength, s.MinItems, s.MaxItems, s.MinProperties, s.MaxProperties) != nil
}

// faults says how a stored value breaks the schema's own constraints, leaving aside its type and its
// children. It never quotes the value, which may be a secret.
func (s *shape) faults(value any) []string {
	var faults []string
	switch value := value.(type) {
	case string:
		faults = countFaults(utf8.RuneCountInString(value), s.MinLength, s.MaxLength, "character")
		if s.Pattern != nil && !s.Pattern.MatchString(value) {
			faults = append(faults, "must match "+s.Pattern.String())
		}
		if s.Format != "" && strfmt.Default.ContainsName(s.Format) && !strfmt.Default.Validates(s.Format, value) {
			faults = append(faults, "must be a valid "+s.Format)
		}
	case int64:
		faults = s.numberFaults(float64(value))
	case float64:
		faults = s.numberFaults(value)
	case []any:
		faults = countFaults(len(value), s.MinItems, s.MaxItems, "item")
	case map[string]any:
		faults = countFaults(len(value), s.MinProperties, s.MaxProperties, "field")
	}
	return slices.Concat(faults, s.enumFaults(value), s.logicFaults(value))
}

func countFaults(count int, least, most *int, noun string) []string {
	fault := func(bound string, n int) []string {
		if n != 1 {
			noun += "s"
		}
		return []string{fmt.Sprintf("must have at %s %d %s", bound, n, noun)}
	}
	if least != nil && count < *least {
		return fault("least", *least)
	}
	if most != nil && count > *most {
		return fault("most", *most)
	}
	return nil
}

func (s *shape) numberFaults(n float64) []string {
	var faults []string
	add := func(broken bool, rule string, bound float64) {
		if broken {
			faults = append(faults, "must be "+rule+" "+canonical(bound))
		}
	}
	if s.Minimum != nil {
		add(!s.ExclusiveMinimum && n < *s.Minimum, "at least", *s.Minimum)
		add(s.ExclusiveMinimum && n <= *s.Minimum, "more than", *s.Minimum)
	}
	if s.Maximum != nil {
		add(!s.ExclusiveMaximum && n > *s.Maximum, "at most", *s.Maximum)
		add(s.ExclusiveMaximum && n >= *s.Maximum, "less than", *s.Maximum)
	}
	if s.MultipleOf != nil {
		times := n / *s.MultipleOf
		add(math.Abs(times-math.Round(times)) > 1e-9, "a multiple of", *s.MultipleOf)
	}
	if s.Type == "integer" && s.Format == "int32" {
		add(n < math.MinInt32, "at least", math.MinInt32)
		add(n > math.MaxInt32, "at most", math.MaxInt32)
	}
	return faults
}

func (s *shape) enumFaults(value any) []string {
	if len(s.Enum) == 0 {
		return nil
	}
	var names []string
	text := canonical(value)
	for _, allowed := range s.Enum {
		if canonical(allowed) == text {
			return nil
		}
		names = append(names, fmt.Sprint(allowed))
	}
	suggestion := problem.Suggest(fmt.Sprint(value), names)
	if len(names) > maxListed {
		names = append(names[:maxListed], fmt.Sprintf("and %d more", len(names)-maxListed))
	}
	return []string{"must be one of " + strings.Join(names, ", ") + suggestion}
}

func (s *shape) logicFaults(value any) []string {
	var faults []string
	for _, part := range s.AllOf {
		faults = append(faults, part.allFaults(value)...)
	}
	if met, reasons := choose(s.AnyOf, value); met == 0 && len(s.AnyOf) > 0 {
		faults = append(faults, reasons)
	}
	if met, reasons := choose(s.OneOf, value); met == 0 && len(s.OneOf) > 0 {
		faults = append(faults, reasons)
	} else if met > 1 {
		faults = append(faults, fmt.Sprintf("fits %d of its CRD's alternatives, and must fit only one", met))
	}
	if s.Not != nil && len(s.Not.allFaults(value)) == 0 {
		faults = append(faults, "has a form that its CRD forbids")
	}
	return faults
}

// choose returns how many alternatives a value fits, and why it does not fit the others.
func choose(alternatives []*shape, value any) (met int, reasons string) {
	var unmet []string
	for _, alternative := range alternatives {
		if faults := alternative.allFaults(value); len(faults) > 0 {
			unmet = append(unmet, faults[0])
		}
	}
	return len(alternatives) - len(unmet), strings.Join(unmet, ", or ")
}

// allFaults checks a stored value and its children against a schema under allOf, anyOf, oneOf or not.
func (s *shape) allFaults(value any) []string {
	if s == nil || value == nil {
		return nil
	}
	if !s.takes(value) {
		return []string{"must be " + describe(s.typeName())}
	}
	faults := s.faults(value)
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			for _, fault := range s.Items.allFaults(item) {
				faults = append(faults, "each item "+fault)
			}
		}
	case map[string]any:
		for _, name := range s.Required {
			if _, set := value[name]; !set {
				faults = append(faults, fmt.Sprintf("must have %q", name))
			}
		}
		for name, inner := range value {
			for _, fault := range s.field(name).allFaults(inner) {
				faults = append(faults, name+" "+fault)
			}
		}
	}
	slices.Sort(faults)
	return faults
}
