package wait

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Unready is one thing that was waited for in vain.
type Unready struct {
	Name     string
	Findings diagnose.Findings
}

// Failure is a run that ended while something was not healthy.
type Failure struct {
	Unready  []Unready
	Elapsed  time.Duration
	TimedOut bool
}

func (f *Failure) Error() string {
	var text strings.Builder
	after := f.Elapsed.Round(time.Second).String()
	if f.TimedOut {
		after += ", when --timeout ran out"
	}
	if len(f.Unready) == 1 {
		fmt.Fprintf(&text, "%s is not healthy after %s\n\n%s", f.Unready[0].Name, after, f.Unready[0].Findings.Report("  "))
	} else {
		fmt.Fprintf(&text, "%d things are not healthy after %s\n", len(f.Unready), after)
		for _, unready := range f.Unready {
			fmt.Fprintf(&text, "\n  %s\n%s", unready.Name, unready.Findings.Report("    "))
		}
	}
	return strings.TrimSpace(text.String())
}

// Explain turns a stall or a timeout into a Failure, with logs and conditions. It returns any other error as it is.
func (m *Monitor) Explain(ctx context.Context, client *kube.Client, began time.Time, err error) error {
	failure := &Failure{Unready: m.pending(), Elapsed: time.Since(began), TimedOut: TimedOut(ctx)}
	if err == nil || len(failure.Unready) == 0 || !failure.TimedOut && !errors.Is(err, ErrStalled) {
		return err
	}
	if fault := m.cluster.Err(); fault != nil { // What else the waits have found may be long out of date.
		failure.Unready = []Unready{{"the connection to the API server", apiFault(fault)}}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	for _, unready := range failure.Unready {
		unready.Findings.Enrich(ctx, client)
	}
	return failure
}
