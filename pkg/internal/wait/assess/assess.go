// Package assess decides whether an Application is done, and what to ask of Argo CD if it is not.
//
// Its functions are pure: they read what they are given, and return a verdict. A run acts on that verdict, and
// `status` prints it.
package assess

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// The states of an Application.
const (
	// Pending has not been applied by this run, and Applied has not been looked at since.
	Pending = "pending"
	Applied = "applied"

	Progressing = "progressing"
	Failed      = "failed"
	// Manual has no automated sync, and is not in sync or not healthy.
	Manual = "manual"
	// Paused is synced, but one of its workloads holds the change back.
	Paused  = "paused"
	Healthy = "healthy"
	// Skipped belongs to a repository, and is left out on purpose.
	Skipped = "skipped"
)

// View is what is known of the cluster and of the run, beside the Application itself.
type View struct {
	Cluster *observe.Observer
	// Pushed has what the run has published, by the repository's URL without .git.
	Pushed       map[string]Push
	Repositories Repositories
	// Restart is when a node has lately restarted, or else zero. A status may be from before that.
	Restart time.Time
	// Epoch grows whenever anything in the run progresses.
	Epoch int
}

// Push is what a run has pushed to one repository.
type Push struct {
	Commit string
	// Hooks says that it has sync hooks.
	Hooks bool

	// The rest is for a working copy. Branches are more names for its branch.
	Branches []string
	// Unchanged has, for earlier commits, the Applications that this one renders alike.
	Unchanged map[string]map[string]bool
	// HooksDone has the Applications with no hook that is yet to run for this commit.
	HooksDone map[string]bool
}

// Verdict is how an Application stands, without those that it generates.
type Verdict struct {
	// Findings say what is not done. With none, State says in which way it is.
	Findings diagnose.Findings
	State    string
	Message  string
	// Milestones name what has been achieved. One that is new to the run is progress.
	Milestones []string
	// Warnings are what the user should know of an Application that is done.
	Warnings []string
	Action   Action
}

// Action is a request that would bring an Application on.
type Action struct {
	Verb Verb
	// Prune and Commit belong to Sync. An empty Commit means the revision last compared.
	Prune  bool
	Commit string
}

// Verb says what an action asks for.
type Verb int

// The verbs.
const (
	None Verb = iota
	Refresh
	// HardRefresh also drops what Argo CD has cached of the source.
	HardRefresh
	// Remind repeats a refresh that Argo CD has not taken up.
	Remind
	Sync
	Terminate
	// Release takes the finalizers off an Application that Argo CD does not reconcile, and so would never let go.
	Release
	// ListGenerated asks the API server itself which Applications an ApplicationSet has made.
	ListGenerated
)

// Memory is what one run remembers of one Application from look to look. Its zero value is a first look.
type Memory struct {
	// Version is the least resource version that shows the run's last write.
	Version uint64
	// Compared says that Argo CD's last comparison is recent enough to be believed.
	Compared bool
	// Children are the Applications and ApplicationSets that it was last seen to generate.
	Children []kube.Ref
	// Generated is the answer to ListGenerated, and nil before there is one.
	Generated []kube.Ref

	refreshes   int
	lastRefresh time.Time
	reminders   int
	// refreshedAfter identifies the operation that had ended when the last refresh was asked for.
	refreshedAfter string
	// synced holds the revisions of the last sync that the run started.
	synced   []string
	lastSync time.Time
	// triedAt is one more than the epoch in which a sync was last seen at work. It is 0 before any was.
	triedAt int
	// syncFault is why the last attempt failed, which Argo CD forgets while it tries again.
	syncFault diagnose.Findings
	// causes are the findings of the last full look, if it found a fault.
	causes diagnose.Findings
	// upSince is when each container was first seen to be up.
	upSince map[string]time.Time
}

// After returns the memory once Argo CD has been given an action. The Application is nil for an ApplicationSet.
func (m Memory) After(action Action, app *argo.Application, view View, now time.Time) Memory {
	switch {
	case action.Verb == Remind:
		m.reminders, m.lastRefresh = m.reminders+1, now
	case action.Verb == Terminate:
		m.triedAt = 0
	case action.Verb == Sync && action.Commit == "":
		m.synced, m.lastSync, m.triedAt = argocd.Revisions(app), now, view.Epoch+1
	default: // a refresh, or a sync that has one with it
		m.Compared, m.Generated = true, nil
		m.refreshes, m.lastRefresh, m.refreshedAfter = m.refreshes+1, now, operationID(app)
	}
	return m
}

// refreshDue backs off between refreshes, since nothing announces that a repository works again.
func (m Memory) refreshDue(now time.Time) bool {
	pause := min(250*time.Millisecond<<min(m.refreshes, 6), 15*time.Second)
	return m.refreshes == 0 || now.Sub(m.lastRefresh) > pause
}

// reminderDue is for a refresh that is still asked for. Argo CD writes the result of its own patch back to its cache,
// and so loses one that came just after. It would see that only at its next resync, up to two minutes later.
func (m Memory) reminderDue(now time.Time) bool {
	return m.refreshes > 0 && now.Sub(m.lastRefresh) > 3*time.Second<<min(m.reminders, 3)
}

// waiting is the verdict while Argo CD acts on a request. It keeps a known cause in view.
func (m Memory) waiting(text string) Verdict {
	if len(m.causes) > 0 {
		return Verdict{Findings: slices.Clone(m.causes)}
	}
	return Verdict{Findings: diagnose.Waiting(text)}
}

func operationID(app *argo.Application) string {
	if app == nil || app.Status.OperationState == nil {
		return "none"
	}
	state := app.Status.OperationState
	return fmt.Sprint(state.StartedAt, state.Phase, state.FinishedAt)
}

// tidy drops the wrapping that Argo CD's services add to a message.
func tidy(message string) string {
	noise := regexp.MustCompile(`rpc error: code = \w+ desc = |Failed to load target state: |` +
		`Manifest generation error \(cached\): |error when (creating|patching) "[^"]*": |` +
		`\. Retrying attempt #\d+ at \S+| --api-versions \S+|<path to cached source>/?`)
	return noise.ReplaceAllString(message, "")
}
