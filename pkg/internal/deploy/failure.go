package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Unready is one thing that a run waited for in vain.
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

// explain turns a stall or a timeout into a Failure.
func (r *run) explain(ctx context.Context, err error) error {
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	if r.monitor == nil || !timedOut && !errors.Is(err, errStalled) {
		return err
	}
	failure := &Failure{Unready: r.monitor.pending(), Elapsed: time.Since(r.Began), TimedOut: timedOut}
	if len(failure.Unready) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	for _, unready := range failure.Unready {
		unready.Findings.Enrich(ctx, r.Client)
	}
	return failure
}
