// Package wait follows a cluster until what a run has applied is healthy, or until there is no point in going on.
package wait

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// ErrStalled ends a run early: a cause is known, and nothing moves.
var ErrStalled = errors.New("nothing is making progress")

const (
	// patienceFactor stretches the grace period while something is still starting.
	patienceFactor = 3
	// healedPeriod is how long a wait must have no cause, for the next one to get a grace period of its own.
	healedPeriod = 15 * time.Second
	// troubleShare is the part of its patience after which a wait's progress names the cause.
	troubleShare = 4
)

// Status is how one wait stands. With no findings, it is over.
type Status struct {
	Findings diagnose.Findings
	// Milestones name what has been achieved. One that is new to the run is progress.
	Milestones []string
}

// Monitor sees all of a run's waits, since progress in one may be what another needs.
type Monitor struct {
	cluster *observe.Observer
	grace   time.Duration

	mutex      sync.Mutex
	waits      map[string]*history
	milestones map[string]bool
	// progressed is when the last milestone was reached, and pulled when an image was last seen on its way.
	progressed, pulled time.Time
}

// history is what the monitor knows of one wait.
type history struct {
	findings diagnose.Findings
	// It has had a cause from faulted to lastFault. retried is when what has the cause was last tried again.
	faulted, lastFault, retried time.Time
	attempts                    int
}

// NewMonitor returns a monitor that waits out a known fault for the grace period, while nothing progresses.
func NewMonitor(cluster *observe.Observer, grace time.Duration) *Monitor {
	return &Monitor{cluster: cluster, grace: grace, waits: map[string]*history{}, milestones: map[string]bool{}}
}

// Until looks again at each change in the cluster, until the wait is over or hopeless.
// It gives say, which may be nil, a line of progress after each look.
func (m *Monitor) Until(ctx context.Context, name string, say func(string), look func() (Status, error)) error {
	for {
		changed := m.cluster.Changed()
		status, err := look()
		if err != nil {
			return err
		}
		// While a watch is down, whatever was looked at may be out of date.
		if err := m.cluster.Err(); err != nil {
			status.Findings = append(status.Findings, apiFault(err)...)
		}
		now := time.Now()
		if m.record(name, status, now); len(status.Findings) == 0 {
			return nil
		}
		if m.pulling(now) {
			prolong(ctx)
		}
		if m.hopeless(name, now) {
			return ErrStalled
		} else if say != nil {
			say(m.describe(name, status.Findings, now))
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

// apiFault keeps an error of the API server in view while it is waited out.
func apiFault(err error) diagnose.Findings {
	return diagnose.Findings{{Text: err.Error(), Kind: diagnose.Cause, Transient: true}}
}

func (m *Monitor) record(name string, status Status, now time.Time) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	h, known := m.waits[name]
	for _, milestone := range status.Milestones {
		// What a wait finds at its first look was achieved earlier.
		if !m.milestones[milestone] && known {
			m.progressed = now
		}
		m.milestones[milestone] = true
	}
	if len(status.Findings) == 0 {
		delete(m.waits, name)
		return
	}
	if !known {
		h = &history{}
		m.waits[name] = h
	}
	h.findings = status.Findings
	if h.findings.Has(diagnose.Cause) {
		if now.Sub(h.lastFault) > healedPeriod {
			h.faulted = now
		}
		h.lastFault = now
	}
	attempts := 0
	for _, finding := range h.findings.All() {
		attempts += finding.Attempts
	}
	if attempts != h.attempts {
		h.attempts, h.retried = attempts, now
	}
}

// pulling reports whether an image is on its way. It looks at every pod: an operator's belong to
// no Application, and yet may be what one waits for.
func (m *Monitor) pulling(now time.Time) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if slices.ContainsFunc(m.cluster.Pods.All(), func(pod *corev1.Pod) bool {
		finding, unready := diagnose.Pod(m.cluster, pod, now)
		return unready && finding.Kind == diagnose.Pulling
	}) {
		m.pulled = now
	}
	return m.pulled.Equal(now)
}

// hopeless is the rule for failing early. The wait has a known cause, and nothing in the whole run has
// progressed for as long as its patience. What retries by itself gets one more try after the last progress.
func (m *Monitor) hopeless(name string, now time.Time) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	h := m.waits[name]
	return h.findings.Has(diagnose.Cause) && m.quiet(h, now) >= m.patience(h) &&
		(h.attempts == 0 || !h.retried.Before(m.progressed))
}

// describe names a cause only once the run has stood still for a while, since a healthy start passes through many.
func (m *Monitor) describe(name string, findings diagnose.Findings, now time.Time) string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	h := m.waits[name]
	if h != nil && findings.Has(diagnose.Cause) && m.quiet(h, now) >= m.patience(h)/troubleShare {
		return findings.Headline()
	}
	return findings.Subject()
}

// quiet is how long a wait has had its cause with no progress anywhere. An image being pulled is progress.
func (m *Monitor) quiet(h *history, now time.Time) time.Duration {
	return min(now.Sub(m.progressed), now.Sub(m.pulled), now.Sub(h.faulted))
}

// patience is the grace period, or more while anything is still starting, or less if waiting cannot help.
func (m *Monitor) patience(h *history) time.Duration {
	if h.findings.Final() {
		return min(m.grace, diagnose.FinalPeriod)
	}
	for _, other := range m.waits {
		for _, finding := range other.findings.All() {
			if finding.Kind == diagnose.Starting || finding.Transient {
				return m.grace * patienceFactor
			}
		}
	}
	return m.grace
}

// epoch grows whenever the run progresses.
func (m *Monitor) epoch() int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return len(m.milestones)
}

// pending returns the waits that are not over. If any has a cause, it leaves out those that have none.
func (m *Monitor) pending() []Unready {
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
