package workflow

import (
	"context"
	"slices"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
)

const (
	// The pause between two looks at the cluster after a failure doubles from the first to the longest. They are
	// not watches, since the API server may be what is missing, and they hold no Lease, so other commands can run.
	firstPause, longestPause = time.Second, 8 * time.Second
	lookTimeout              = 30 * time.Second
	// blindRetries is how often a pass is repeated for an error that may or may not pass, such as a restart's.
	blindRetries = 2
)

// retrier decides when a failed pass of dev is worth repeating without a save.
type retrier struct{ blind int }

// awaitSaveOrRecovery returns after a save, or with the reason to repeat a failed pass without one.
func (r *retrier) awaitSaveOrRecovery(
	ctx context.Context, watcher *Watcher, cluster Locator, last *Result, failure error,
) (reason string, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	recovered := make(chan string, 1)
	if failure != nil && !isBadInput(failure) && !isFailedBuild(failure) {
		blind := r.blind < blindRetries
		go func() { recovered <- awaitRecovery(ctx, cluster, last.Applications, isUnhealthy(failure), blind) }()
	}
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-watcher.Changes():
		r.blind = 0
		return "", err
	case reason := <-recovered:
		r.blind++
		return reason, nil
	}
}

// awaitRecovery returns once the cause of a failure may be gone, and says what it saw.
func awaitRecovery(ctx context.Context, cluster Locator, before []Application, unhealthy, blind bool) string {
	wasAway := false
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		select {
		case <-ctx.Done():
			return ""
		case <-time.After(pause):
		}
		status, err := lookAt(ctx, cluster, unhealthy && !wasAway)
		switch {
		case err != nil:
			wasAway = true
		case wasAway:
			return "the cluster answers again"
		case unhealthy && healed(before, status):
			return "what failed has recovered"
		case !unhealthy && blind:
			return "that error may pass"
		}
	}
}

// lookAt fails if the cluster does not answer. The status is empty unless it is asked for and can be had.
func lookAt(ctx context.Context, cluster Locator, withStatus bool) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	platform, err := cluster.Open(ctx)
	if err == nil && withStatus {
		if status, err := platform.Status(ctx); err == nil {
			return *status, nil
		}
	}
	return Status{}, err
}

// healed reports whether the Applications that failed are healthy now. The whole platform need not be,
// since what requires them has not been applied yet.
func healed(before []Application, now Status) bool {
	failed := slices.DeleteFunc(slices.Clone(before), func(app Application) bool {
		return app.State != assess.Failed
	})
	stillFails := func(was Application) bool {
		return !slices.ContainsFunc(now.Applications, func(app Application) bool {
			return app.Kind == was.Kind && app.Namespace == was.Namespace && app.Name == was.Name && IsHealthy(app)
		})
	}
	return now.Healthy || len(failed) > 0 && !slices.ContainsFunc(failed, stillFails)
}
