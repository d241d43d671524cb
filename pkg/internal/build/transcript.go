package build

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
)

// What a failure shows of a command's output.
const (
	keptLines   = 60
	longestLine = 2000
)

// transcript keeps the end of a command's output, and passes each line on.
type transcript struct {
	each    func(line string)
	kept    []string
	partial []byte
}

func (t *transcript) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		if t.partial = append(t.partial, line[:min(len(line), longestLine-len(t.partial))]...); line[len(line)-1] == '\n' {
			t.endLine()
		}
	}
	return len(text), nil
}

func (t *transcript) endLine() {
	line := string(t.partial)
	if strings.Contains(line, "\x1b") {
		line = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`).ReplaceAllString(line, "")
	}
	line = strings.TrimRightFunc(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line), unicode.IsSpace)
	if t.partial = nil; line != "" {
		t.each(line)
		t.kept = append(t.kept[max(0, len(t.kept)-keptLines+1):], line)
	}
}

func (t *transcript) lines() []string {
	t.endLine()
	return t.kept
}
