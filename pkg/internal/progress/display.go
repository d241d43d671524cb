package progress

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// Options say how progress is shown.
type Options struct {
	// Live redraws the rows in place, and needs a terminal.
	Live  bool
	Color bool
	Level slog.Level
}

// Display shows events as a live view or as plain lines.
type Display struct {
	table
	options Options

	drawing sync.Mutex
	out     io.Writer
	live    *mpb.Progress
	bars    map[string]*mpb.Bar
}

// NewDisplay starts a display, which must be closed before anything else is written to out.
func NewDisplay(out io.Writer, options Options) *Display {
	d := &Display{options: options, out: out, bars: map[string]*mpb.Bar{}}
	d.began, d.byName, d.phases = time.Now(), map[string]*row{}, map[string][]phase{}
	if options.Live && options.Level == slog.LevelInfo {
		d.live = mpb.New(mpb.WithOutput(out), mpb.WithAutoRefresh(), mpb.PopCompletedMode(),
			mpb.WithRefreshRate(100*time.Millisecond))
		d.out = d.live
	}
	return d
}

// Silent returns a reporter that shows nothing.
func Silent() Reporter { return NewDisplay(io.Discard, Options{Level: slog.LevelError}) }

// Update implements Reporter.
func (d *Display) Update(name string, state State, detail string) {
	d.drawing.Lock()
	defer d.drawing.Unlock()
	before, after := d.update(name, state, oneLine(detail))
	unchanged := before.name != "" && before.state == after.state && before.detail == after.detail
	if unchanged || d.options.Level > slog.LevelInfo {
		return
	}
	if d.live == nil {
		d.plain(before, after)
		return
	}
	if d.bars[name] == nil {
		d.bars[name] = d.live.New(0, mpb.NopStyle(), mpb.PrependDecorators(decor.Any(func(decor.Statistics) string {
			return d.liveLine(d.get(name))
		})))
	}
	if state != Running {
		d.bars[name].SetTotal(-1, true)
		delete(d.bars, name)
	}
}

// plainDelay keeps what a row waits for out of plain output, unless it lasts.
const plainDelay = 2 * time.Second

func (d *Display) plain(before, after row) {
	write := func() { _, _ = fmt.Fprintf(d.out, "%6.1fs %s\n", time.Since(d.began).Seconds(), d.plainLine(after)) }
	if before.name == "" || before.state != after.state || d.options.Level < slog.LevelInfo {
		write()
		return
	}
	time.AfterFunc(plainDelay, func() {
		d.drawing.Lock()
		defer d.drawing.Unlock()
		if d.get(after.name) == after {
			write()
		}
	})
}

func (d *Display) plainLine(r row) string {
	text := r.detail
	switch {
	case r.state == Done:
		text = fmt.Sprintf("%s (%.1fs)", d.paint(green, cmp.Or(text, "done")), r.elapsed().Seconds())
	case r.state == Failed:
		text = d.paint(red, cmp.Or(text, "failed"))
	case text == "":
		text = "started"
	}
	return r.name + ": " + text
}

func (d *Display) liveLine(r row) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	mark := d.paint(cyan, string(frames[int(r.elapsed()/(100*time.Millisecond))%len(frames)]))
	switch r.state {
	case Done:
		mark = d.paint(green, "✓")
	case Failed:
		mark = d.paint(red, "✗")
	}
	// The name comes last but for the detail, so that a long one moves no column of figures.
	return fmt.Sprintf("%s %6.1fs  %-40s %s", mark, r.elapsed().Seconds(), r.name, r.detail)
}

// Note implements Reporter.
func (d *Display) Note(text string) { d.print(slog.LevelInfo, d.paint(cyan, "note:"), text) }

// Warn implements Reporter.
func (d *Display) Warn(text string) { d.print(slog.LevelWarn, d.paint(yellow, "warning:"), text) }

// Debug implements Reporter.
func (d *Display) Debug(text string) { d.print(slog.LevelDebug, "debug:", text) }

func (d *Display) print(level slog.Level, prefix, text string) {
	d.drawing.Lock()
	defer d.drawing.Unlock()
	if level >= d.options.Level {
		_, _ = fmt.Fprintln(d.out, prefix, text)
	}
}

// Close draws the rows one last time. Those still running are shown as unfinished.
func (d *Display) Close() {
	d.drawing.Lock()
	defer d.drawing.Unlock()
	for name, bar := range d.bars {
		d.update(name, Failed, d.get(name).detail)
		bar.SetTotal(-1, true)
	}
	if d.live != nil {
		d.live.Wait()
	}
	d.live, d.bars, d.out = nil, nil, io.Discard
}

const (
	red    = 31
	green  = 32
	yellow = 33
	cyan   = 36
)

func (d *Display) paint(color int, text string) string {
	if !d.options.Color {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", color, text)
}

// oneLine keeps text from the cluster from moving the cursor or filling the screen.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return fmt.Sprintf("%.240s", strings.Join(words, " "))
}
