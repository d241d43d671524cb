package diff

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const (
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
	lowerCase   = "abcdefghijklmnopqrstuvwxyz"
	longestWord = 12
)

// dictionary finds many texts in one pass. It has them by their first bytes and their lengths, the longest first.
type dictionary map[string]*entries

type entries struct {
	lengths []int
	texts   map[string]bool
}

func (d dictionary) add(text string) {
	if len(text) < shortestSecret || text == "true" || text == "false" {
		return
	}
	e := d[text[:shortestSecret]]
	if e == nil {
		e = &entries{texts: map[string]bool{}}
		d[text[:shortestSecret]] = e
	}
	e.texts[text] = true
	if i, found := slices.BinarySearchFunc(e.lengths, len(text), func(a, b int) int { return b - a }); !found {
		e.lengths = slices.Insert(e.lengths, i, len(text))
	}
}

// lengthAt returns the length of the longest entry that starts at an offset of a text, or 0.
func (d dictionary) lengthAt(text string, start int) int {
	e := d[text[start:min(len(text), start+shortestSecret)]]
	if e == nil {
		return 0
	}
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	for _, length := range e.lengths {
		end := start + length
		if end > len(text) || !e.texts[text[start:end]] {
			continue
		}
		// A password such as "password" is also a part of other words.
		isWord := length < longSecret || length <= longestWord && strings.Trim(text[start:end], lowerCase) == ""
		if !isWord || !inWord(start-1) && !inWord(end) {
			return length
		}
	}
	return 0
}

// hider takes the secrets out of both sides of one object. What differed still differs afterwards.
type hider struct {
	everywhere, own dictionary
	// numbers tells the values that it has struck out apart.
	numbers map[string]int
}

// hider returns one for the definition of a pair, or with nil for anything else.
func (s *secrets) hider(definition *pair) *hider {
	return &hider{s.everywhere, s.options[definition], map[string]int{}}
}

// hidden stands for a value in a Secret, and is shown without quotes.
type hidden string

func (h *hider) text(text string) string {
	var out strings.Builder
	copied := 0
	for i := 0; i+shortestSecret <= len(text); i++ {
		if length := max(h.everywhere.lengthAt(text, i), h.own.lengthAt(text, i)); length > 0 {
			fmt.Fprintf(&out, "%s(secret %d)", text[copied:i], h.number(text[i:i+length]))
			copied = i + length
			i = copied - 1
		}
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

func (h *hider) number(value string) int {
	if h.numbers[value] == 0 {
		h.numbers[value] = len(h.numbers) + 1
	}
	return h.numbers[value]
}

// hide returns a copy of the earlier side of an object that is fit to be shown.
func (h *hider) hide(data, other map[string]any) map[string]any {
	return h.object(data, other, "(hidden, old value)")
}

// hideAfter is hide for the later side.
func (h *hider) hideAfter(data, other map[string]any) map[string]any {
	return h.object(data, other, "(hidden, new value)")
}

func (h *hider) object(data, other map[string]any, differs hidden) map[string]any {
	if data == nil {
		return nil
	}
	shown := map[string]any{}
	for _, field := range slices.Sorted(maps.Keys(data)) {
		if data["kind"] == "Secret" && !isOpen(field) {
			shown[field] = masked(data[field], other[field], differs)
		} else {
			shown[field] = h.value(data[field], false)
		}
	}
	// Its name is in the report anyway, so to strike it out here would only give the value away.
	restore(shown, data, "apiVersion", "kind")
	restore(shown["metadata"], data["metadata"], "name", "namespace")
	return shown
}

func restore(shown, original any, keys ...string) {
	to, _ := shown.(map[string]any)
	from, _ := original.(map[string]any)
	for _, key := range keys {
		if name, ok := from[key].(string); ok {
			to[key] = name
		}
	}
}

// masked keeps the keys of a Secret's field, and says of each only whether the other side has another value.
func masked(value, other any, differs hidden) any {
	if values, ok := value.(map[string]any); ok {
		others, _ := other.(map[string]any)
		shown := map[string]any{}
		for key, item := range values {
			if twin, both := others[key]; both && !reflect.DeepEqual(item, twin) {
				shown[key] = differs
			} else {
				shown[key] = hidden("(hidden)")
			}
		}
		return shown
	} else if other != nil && !reflect.DeepEqual(value, other) {
		return differs
	}
	return hidden("(hidden)")
}

// value strikes out the known secrets. With all, it takes every scalar for one.
func (h *hider) value(value any, all bool) any {
	switch value := value.(type) {
	case map[string]any:
		shown := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) { // in order, for the numbers
			text, _ := value[key].(string)
			copiesSecret := key == lastApplied && strings.Contains(text, `"Secret"`)
			shown[h.text(key)] = h.value(value[key], all || copiesSecret || isSecret(value) && !isOpen(key))
		}
		return shown
	case []any:
		shown := make([]any, len(value))
		for i, item := range value {
			shown[i] = h.value(item, all)
		}
		return shown
	}
	text := yamldoc.Format(value)
	if all {
		return hidden(fmt.Sprintf("(secret %d)", h.number(text)))
	} else if struck := h.text(text); struck != text && value != nil {
		return struck
	}
	return value
}
