package yamldoc

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// explain returns the line of a syntax error, and the YAML library's message with the usual causes.
func explain(text []byte, err error) (int, string) {
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ") // the library leaves out a first line
	lineOf := func(offset int) int { return 1 + bytes.Count(text[:max(offset, 0)], []byte("\n")) }
	if match := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(message); match != nil {
		line, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	anchor := regexp.MustCompile(`^unknown anchor '(.*)' referenced`).FindStringSubmatch(message)
	noBreak := bytes.Index(text, []byte(":\u00a0"))
	switch {
	case strings.Contains(message, "UTF-8") || strings.Contains(message, "control characters"):
		return lineOf(bytes.IndexFunc(text, func(r rune) bool {
			return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r)
		})), message + " (save the file as UTF-8 text)"
	case anchor != nil:
		return lineOf(bytes.Index(text, []byte("*"+anchor[1]))), message
	case noBreak >= 0 && lineOf(noBreak) <= line:
		return lineOf(noBreak), "a no-break space follows a colon: type a plain space"
	case strings.Contains(message, "cannot start any token"):
		return line, message + " (indent with spaces, and quote a value that starts with @, % or `)"
	}
	return line, message
}

// unescapeJSON writes out the two escapes of JSON that the YAML library lacks: \/ and a surrogate pair.
func unescapeJSON(text []byte) []byte {
	escapes := regexp.MustCompile(`\\[\\/]|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})`)
	return escapes.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if json.Unmarshal([]byte(`"`+string(escape)+`"`), &character) != nil || character == `\` {
			return escape
		}
		return []byte(character)
	})
}
