package deploy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// errStalled ends a run early: a cause is known, and nothing moves.
var errStalled = errors.New("nothing is making progress")

// patienceFactor stretches the grace period while something is still starting.
const patienceFactor = 3

// healedPeriod is how long a wait must have no cause, for the next one to get a grace period of its own.
const healedPeriod = 15 * time.Second

// status is how one wait stands. With no findings, it is over.
type status struct {
	findings diagnose.Findings
	// milestones name what has been achieved. One that is new to the run is progress.
	milestones []string
}

func waitingFor(text string) status {
	return status{findings: diagnose.Findings{{Text: text, Verdict: diagnose.Starting}}}
}

// monitor sees all of a run's waits, and decides when there is no point in going on.
type monitor struct {
	observer *observe.Observer
	grace    time.Duration

	mutex      sync.Mutex
	waits      map[string]*wait
	milestones map[string]bool
	// progressed is when the last milestone was reached, and pulled when an image was last seen on its way.
	progressed, pulled time.Time
}

type wait struct {
	findings diagnose.Findings
	// It has had a cause from faulted to lastFault. retried is when what has the cause was last tried again.
	faulted, lastFault, retried time.Time
	attempts                    int
}

func newMonitor(observer *observe.Observer, grace time.Duration) *monitor {
	return &monitor{observer: observer, grace: grace, waits: map[string]*wait{}, milestones: map[string]bool{}}
}

// until looks again at each change in the cluster, until the wait is over or hopeless.
func (m *monitor) until(ctx context.Context, name string, look func() (status, error)) error {
	for {
		changed := m.observer.Changed()
		current, err := look()
		if err != nil {
			return err
		}
		if m.record(name, current, time.Now()); len(current.findings) == 0 {
			return nil
		} else if m.hopeless(name, time.Now()) {
			return errStalled
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
			time.Sleep(20 * time.Millisecond) // a burst of changes is looked at once
		case <-time.After(250 * time.Millisecond): // grace and settling periods end without an event
		}
	}
}

func (m *monitor) record(name string, current status, now time.Time) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	w, known := m.waits[name]
	for _, milestone := range current.milestones {
		// What a wait finds at its first look was achieved earlier.
		if !m.milestones[milestone] && known {
			m.progressed = now
		}
		m.milestones[milestone] = true
	}
	if len(current.findings) == 0 {
		delete(m.waits, name)
		return
	}
	if !known {
		w = &wait{}
		m.waits[name] = w
	}
	w.findings = current.findings
	if w.findings.Has(diagnose.Cause) {
		if now.Sub(w.lastFault) > healedPeriod {
			w.faulted = now
		}
		w.lastFault = now
	}
	attempts := 0
	for _, finding := range w.findings.All() {
		attempts += finding.Attempts
	}
	if attempts != w.attempts {
		w.attempts, w.retried = attempts, now
	}
}

// hopeless is the rule for failing early. The wait has a known cause, and nothing in the whole run has
// progressed for the grace period, or for longer while anything is still starting. An image being pulled
// is progress, and what retries by itself gets one more try after the last progress.
func (m *monitor) hopeless(name string, now time.Time) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	w := m.waits[name]
	if !w.findings.Has(diagnose.Cause) {
		return false
	}
	var everything diagnose.Findings
	for _, other := range m.waits {
		everything = append(everything, other.findings.All()...)
	}
	// An operator's pods belong to no Application, and yet may be what one waits for.
	for _, pod := range m.observer.Pods.All() {
		if finding, ok := diagnose.Pod(m.observer, pod); ok && finding.Verdict == diagnose.Pulling {
			m.pulled = now
		}
	}
	patience := m.grace
	if slices.ContainsFunc(everything, func(f diagnose.Finding) bool { return f.Verdict == diagnose.Starting || f.Hopeful }) {
		patience *= patienceFactor
	}
	if w.findings.Final() {
		patience = min(m.grace, diagnose.FinalPeriod)
	}
	quiet := min(now.Sub(m.progressed), now.Sub(m.pulled), now.Sub(w.faulted))
	return quiet >= patience && (w.attempts == 0 || !w.retried.Before(m.progressed))
}

// epoch grows whenever the run progresses.
func (m *monitor) epoch() int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return len(m.milestones)
}

// pending returns the waits that are not over. If any has a cause, it leaves out those that have none.
func (m *monitor) pending() []Unready {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var all, caused []Unready
	for _, name := range slices.Sorted(maps.Keys(m.waits)) {
		unready := Unready{Name: name, Findings: m.waits[name].findings}
		if all = append(all, unready); unready.Findings.Has(diagnose.Cause) {
			caused = append(caused, unready)
		}
	}
	if len(caused) > 0 {
		return caused
	}
	return all
}
