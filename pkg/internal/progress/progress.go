// Package progress carries a run's events to whatever shows them.
package progress

import (
	"sync"
	"time"
)

// State is how far a row has come.
type State int

// The states.
const (
	Running State = iota
	Done
	Failed
)

// Reporter receives events. Its methods may be called from any goroutine.
type Reporter interface {
	// Update sets the state of a step or an Application, and what it waits for or came to.
	Update(row string, state State, detail string)
	Note(text string)
	Warn(text string)
	Debug(text string)
}

// Step shows a row while do runs.
func Step(r Reporter, row string, do func(say func(detail string)) error) error {
	r.Update(row, Running, "")
	err := do(func(detail string) { r.Update(row, Running, detail) })
	if err != nil {
		r.Update(row, Failed, "")
	} else {
		r.Update(row, Done, "")
	}
	return err
}

// Timing is when a row began, counted from the start of the run, and how long it took.
type Timing struct {
	Name    string  `json:"name"`
	Start   float64 `json:"startSeconds"`
	Seconds float64 `json:"seconds"`
}

type row struct {
	name         string
	state        State
	detail       string
	began, ended time.Time
	changes      int
}

func (r row) elapsed() time.Duration {
	if r.state == Running {
		return time.Since(r.began)
	}
	return r.ended.Sub(r.began)
}

// table keeps the rows for a display.
type table struct {
	mutex  sync.Mutex
	began  time.Time
	rows   []*row
	byName map[string]*row
	phases map[string][]phase
}

// update returns a row as it was and as it is. A new row had no name.
func (t *table) update(name string, state State, detail string) (before, after row) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	r := t.byName[name]
	if r == nil {
		r = &row{name: name, began: time.Now()}
		t.rows, t.byName[name] = append(t.rows, r), r
	} else {
		before = *r
	}
	if state != Running && r.state != state {
		r.ended = time.Now()
	}
	if state == Running && (r.state != state || r.detail != detail) {
		t.phases[name] = append(t.phases[name], phase{detail, time.Now()})
	}
	if r.state != state || r.detail != detail {
		r.state, r.detail, r.changes = state, detail, r.changes+1
	}
	return before, *r
}

func (t *table) get(name string) row {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return *t.byName[name]
}

// Timings returns each row's timing, in the order in which they began.
func (t *table) Timings() []Timing {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	seconds := func(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }
	timings := make([]Timing, len(t.rows))
	for i, r := range t.rows {
		timings[i] = Timing{r.name, seconds(r.began.Sub(t.began)), seconds(r.elapsed())}
	}
	return timings
}
