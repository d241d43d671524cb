package diff

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// Mark says which sides have a line, as a unified diff does.
type Mark string

// The marks.
const (
	Same    Mark = " "
	Deleted Mark = "-"
	Written Mark = "+"
)

// Hunk is a run of changed lines, with some lines around them.
type Hunk struct {
	// Start is the index of its first line in the whole object.
	Start int
	Lines []Line
}

// Header gives the hunk's ranges as a unified diff does, and the field of its first change.
func (h Hunk) Header() string {
	span := func(without Mark, number func(Line) int) string {
		start, count := number(h.Lines[0]), 0
		for _, line := range slices.Backward(h.Lines) {
			if line.Mark != without {
				start, count = number(line), count+1
			}
		}
		return fmt.Sprintf("%d,%d", start, count)
	}
	text := fmt.Sprintf("@@ -%s +%s @@", span(Written, func(l Line) int { return l.Old }),
		span(Deleted, func(l Line) int { return l.New }))
	if h.Start == 0 && h.Lines[0].Mark != Same {
		return text
	}
	return text + " " + h.Lines[slices.IndexFunc(h.Lines, func(l Line) bool { return l.Mark != Same })].Path
}

// compareLines merges the lines of two sides. Lines are equal only in the same field, which keeps a change from
// being matched with its likeness elsewhere.
func compareLines(before, after []Line) (merged []Line) {
	const firstRune = 0xE000 // The library compares runes, and those below are not all valid.
	runes := map[[2]string]rune{}
	encode := func(lines []Line) (text []rune) {
		for _, line := range lines {
			key := [2]string{line.place, line.Text}
			if runes[key] == 0 {
				runes[key] = firstRune + rune(len(runes))
			}
			text = append(text, runes[key])
		}
		return text
	}
	old, now := 0, 0
	take := func(mark Mark, count int) {
		for range count {
			var line Line
			if mark != Written {
				line, old = before[old], old+1
			}
			if mark != Deleted {
				line, now = after[now], now+1
			}
			line.Mark, line.Old, line.New = mark, old, now
			merged = append(merged, line)
		}
	}
	if a, b := encode(before), encode(after); firstRune+len(runes) < utf8.MaxRune {
		marks := map[diffmatchpatch.Operation]Mark{
			diffmatchpatch.DiffEqual: Same, diffmatchpatch.DiffDelete: Deleted, diffmatchpatch.DiffInsert: Written,
		}
		// After a second it settles for a longer answer, which is still right.
		for _, run := range diffmatchpatch.New().DiffMainRunes(a, b, false) {
			take(marks[run.Type], utf8.RuneCountInString(run.Text))
		}
	}
	take(Deleted, len(before)-old)
	take(Written, len(after)-now)
	return merged
}

func hunksOf(lines []Line, context int) (hunks []Hunk) {
	end, context := -1, min(context, len(lines))
	for i, line := range lines {
		if line.Mark == Same {
			continue
		}
		if start := max(0, i-context); start > end {
			hunks = append(hunks, Hunk{Start: start})
		}
		end = min(len(lines), i+1+context)
		last := &hunks[len(hunks)-1]
		last.Lines = lines[last.Start:end]
	}
	return hunks
}

func unified(hunks []Hunk) string {
	var text strings.Builder
	for _, hunk := range hunks {
		text.WriteString(hunk.Header() + "\n")
		for _, line := range hunk.Lines {
			text.WriteString(string(line.Mark) + line.Text + "\n")
		}
	}
	return text.String()
}
