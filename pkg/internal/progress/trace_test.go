package progress

import (
	"fmt"
	"io"
	"log/slog"
	"slices"
	"testing"
)

func TestTraceNestsWhatARowWaitedFor(t *testing.T) {
	d := NewDisplay(io.Discard, Options{Level: slog.LevelError})
	for _, detail := range []string{"", "pulling", "pulling", "syncing"} {
		d.Update("web", Running, detail)
	}
	d.Update("web", Done, "healthy")
	d.Update("db", Running, "starting")
	var got []string
	var whole TraceEvent
	for _, event := range d.Trace().Events {
		got = append(got, fmt.Sprint(event.Track, event.Phase, " ", event.Name, event.Args["state"]))
		if end := event.Start + event.Duration; event.Args["state"] != "" {
			whole = event
		} else if event.Phase == "X" && (event.Start < whole.Start || end > whole.Start+whole.Duration) {
			t.Errorf("%+v is not within %+v", event, whole)
		}
	}
	want := []string{
		"1M thread_name", "1X webdone", "1X pulling", "1X syncing", "2M thread_name", "2X dbunfinished", "2X starting",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
