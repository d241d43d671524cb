package progress

import (
	"slices"
	"time"
)

// Trace is a run in the Trace Event Format, which Perfetto reads.
type Trace struct {
	Events []TraceEvent `json:"traceEvents"`
}

// TraceEvent names a track, or is a slice on one. Its times are in microseconds.
type TraceEvent struct {
	Name     string            `json:"name"`
	Phase    string            `json:"ph"`
	Process  int               `json:"pid"`
	Track    int               `json:"tid"`
	Start    int64             `json:"ts"`
	Duration int64             `json:"dur"`
	Args     map[string]string `json:"args,omitempty"`
}

// phase is what a row has said from a moment on, until its next.
type phase struct {
	detail string
	began  time.Time
}

// Trace gives each row a track, with a slice for all of it, and below that one for each thing that it waited for.
func (t *table) Trace() Trace {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	trace := Trace{Events: []TraceEvent{}}
	for i, r := range t.rows {
		slice := func(name string, from, to time.Time, args map[string]string) {
			start, end := from.Sub(t.began).Microseconds(), to.Sub(t.began).Microseconds()
			trace.Events = append(trace.Events, TraceEvent{name, "X", 1, i + 1, start, end - start, args})
		}
		title := map[string]string{"name": r.name}
		trace.Events = append(trace.Events, TraceEvent{"thread_name", "M", 1, i + 1, 0, 0, title})
		ended := r.began.Add(r.elapsed())
		slice(r.name, r.began, ended, map[string]string{"state": [...]string{"unfinished", "done", "failed"}[r.state]})
		phases := append(slices.Clone(t.phases[r.name]), phase{began: ended})
		for j, one := range phases[:len(phases)-1] {
			if next := phases[j+1].began; one.detail != "" && !next.After(ended) {
				slice(one.detail, one.began, next, nil)
			}
		}
	}
	return trace
}
