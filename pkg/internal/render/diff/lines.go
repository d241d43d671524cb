package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Line is one line of an object as YAML, with its keys in a fixed order.
type Line struct {
	Mark Mark
	Text string
	// Path is the field that it belongs to. An item of a list goes by its name, if it has one.
	Path string
	// Old and New are its numbers on each side. On a side that lacks it, that is the number of the line before.
	Old, New int
	// place is Path without the positions in lists, which shift when an item is added.
	place string
}

// printable writes out what would move a terminal's cursor or hide in a text.
func printable(text string) string {
	if !strings.ContainsFunc(text, isHiddenRune) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if quoted := strconv.QuoteToASCII(text[:size]); isHiddenRune(r) {
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

func isHiddenRune(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }

// writer is used in place of a YAML library, which would put a text with a space at the end of any line, as many
// files in ConfigMaps have, on one line.
type writer struct{ lines []Line }

// position is where a value is written.
type position struct {
	// lead starts its first line, and indent each further one.
	lead, indent string
	path, place  string
}

func linesOf(data map[string]any) []Line {
	var w writer
	if data != nil {
		w.mapping(data, position{})
	}
	return w.lines
}

func (w *writer) add(text string, at position) {
	w.lines = append(w.lines, Line{Text: text, Path: at.path, place: at.place})
}

func (w *writer) mapping(fields map[string]any, at position) {
	rank := func(key string) int {
		return -slices.Index([]string{"namespace", "metadata", "name", "kind", "apiVersion"}, key)
	}
	keys := slices.SortedFunc(maps.Keys(fields),
		func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	for _, key := range keys {
		step := "." + printable(key)
		if strings.ContainsAny(key, ".[] ") {
			step = "[" + strconv.Quote(key) + "]"
		}
		below := position{at.indent + "  ", at.indent + "  ", strings.TrimPrefix(at.path+step, "."), at.place + step}
		if head := at.lead + scalar(key) + ":"; !w.leaf(head+" ", fields[key], below) {
			w.add(head, below)
			w.nested(fields[key], below)
		}
		at.lead = at.indent
	}
}

func (w *writer) nested(value any, at position) {
	if fields, ok := value.(map[string]any); ok {
		w.mapping(fields, at)
		return
	}
	items, _ := value.([]any)
	for i, item := range items {
		below := position{at.lead + "- ", at.indent + "  ", fmt.Sprintf("%s[%d]", at.path, i), at.place + "[]"}
		fields, _ := item.(map[string]any)
		if name, named := fields["name"].(string); named {
			below.path, below.place = at.path+"["+printable(name)+"]", at.place+"["+name+"]"
		}
		if !w.leaf(below.lead, item, below) {
			w.nested(item, below)
		}
		at.lead = at.indent
	}
}

// leaf writes a value that has nothing in it after head, and reports whether it was one.
func (w *writer) leaf(head string, value any, at position) bool {
	text := ""
	switch value := value.(type) {
	case map[string]any:
		if text = "{}"; len(value) > 0 {
			return false
		}
	case []any:
		if text = "[]"; len(value) > 0 {
			return false
		}
	case string:
		if text = scalar(value); strings.Contains(strings.TrimSpace(value), "\n") {
			w.block(head, value, at)
			return true
		}
	case nil:
		text = "null"
	default:
		text = yamldoc.Format(value)
	}
	w.add(head+text, at)
	return true
}

func (w *writer) block(head, text string, at position) {
	text, ends := strings.CutSuffix(text, "\n")
	switch {
	case !ends:
		w.add(head+"|-", at)
	case strings.HasSuffix(text, "\n"):
		w.add(head+"|+", at)
	default:
		w.add(head+"|", at)
	}
	for line := range strings.SplitSeq(text, "\n") {
		parts := strings.Split(line, "\t")
		for i, part := range parts {
			parts[i] = printable(part)
		}
		// A character and its escape look alike, so the line as it was decides what is equal.
		w.add(at.indent+strings.Join(parts, "\t"), position{path: at.path, place: at.place + "\n" + line})
	}
}

// scalar quotes a text where YAML would read it as something else.
func scalar(text string) string {
	words := []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null", "~", "-", "<<", "=", ".inf", "-.inf",
		".nan"}
	_, notFloat := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	_, notInteger := strconv.ParseInt(text, 0, 64)
	if text == "" || notFloat == nil || notInteger == nil || slices.Contains(words, strings.ToLower(text)) ||
		strings.ContainsAny(text[:1], " !\"#%&'*,:>?@[]`{|}") || strings.ContainsAny(text[len(text)-1:], " :") ||
		strings.HasPrefix(text, "- ") || strings.Contains(text, ": ") || strings.Contains(text, " #") ||
		strings.ContainsFunc(text, isHiddenRune) {
		return strconv.Quote(text)
	}
	return text
}
