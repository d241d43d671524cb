package progress

import (
	"bytes"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestPlainLinesLeaveOutWhatPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		d := NewDisplay(&out, Options{})
		d.Update("web", Running, "")
		d.Update("web", Running, "brief")
		d.Update("web", Running, "pulling\nan image")
		time.Sleep(5 * time.Second)
		d.Update("web", Done, "healthy")
		d.Update("web", Done, "healthy")
		d.Debug("hidden")
		d.Close()
		want := "   0.0s web: started\n   2.0s web: pulling an image\n   5.0s web: healthy (5.0s)\n"
		if out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}

func TestLiveViewEndsWithEveryRow(t *testing.T) {
	for _, color := range []bool{false, true} {
		var out bytes.Buffer
		d := NewDisplay(&out, Options{Live: true, Color: color, Level: slog.LevelInfo})
		d.Update("cluster", Done, "")
		d.Update("web", Running, "cannot pull")
		d.Warn("careful")
		d.Close()
		for _, want := range []string{"✓", "✗", "cannot pull", "careful"} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("no %q in %q", want, out.String())
			}
		}
		if strings.Contains(out.String(), "\x1b[32m") != color {
			t.Errorf("with Color %v: %q", color, out.String())
		}
	}
}

func TestALongNameLeavesTheTimesInTheirColumn(t *testing.T) {
	d, now := NewDisplay(io.Discard, Options{}), time.Now()
	column := func(name string) int {
		return strings.Index(d.liveLine(row{name: name, state: Done, began: now, ended: now.Add(time.Second)}), "1.0s")
	}
	if short, long := column("plan"), column("application "+strings.Repeat("n", 63)); short != long || short < 0 {
		t.Errorf("the time is in column %d after a short name, and in %d after a long one", short, long)
	}
}
