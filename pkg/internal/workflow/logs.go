package workflow

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/logs"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// LogLine is one line of one container's output.
type LogLine = logs.Line

// Logs says which output to show, and takes it.
type Logs struct {
	Tail   int64
	Since  time.Duration
	Follow bool
	Print  func(LogLine)
	Warn   func(string)
}

// Logs prints the output of the pods and hooks of some Applications, ApplicationSets or packages.
// It returns the number of containers.
func (p *Platform) Logs(ctx context.Context, names []string, how Logs) (int, error) {
	life, stop := context.WithCancel(ctx)
	defer stop()
	starting, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	cluster, err := observe.Start(starting, life, p.client)
	if err == nil {
		err = cluster.FollowArgoCD(starting)
	}
	if err != nil {
		return 0, err
	}
	roots, err := findApplications(cluster, p.Record, names)
	if err != nil {
		return 0, err
	}
	return how.follower(p.client, cluster, func() []kube.Ref { return roots }).Run(ctx), nil
}

func (l Logs) follower(client *kube.Client, cluster *observe.Observer, roots func() []kube.Ref) *logs.Follower {
	return &logs.Follower{
		Client: client, Cluster: cluster, Tail: l.Tail, Since: l.Since, Once: !l.Follow, Print: l.Print, Warn: l.Warn,
		Applications: func() []*argo.Application { return cluster.Family(roots()...) },
	}
}

// findApplications takes each name for that of an Application, or else an ApplicationSet, or else a package.
func findApplications(cluster *observe.Observer, rec record.Record, names []string) (found []kube.Ref, _ error) {
	known := map[string][]kube.Ref{}
	for _, pkg := range rec.Packages {
		known[pkg.Name] = pkg.Applications
	}
	add := func(kind string, object metav1.Object) {
		ref := kube.Ref{Group: argocd.Group, Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
		known[strings.TrimPrefix(ref.Namespace+"/"+ref.Name, core.NamespaceOf(core.ArgoCD)+"/")] = []kube.Ref{ref}
	}
	for _, set := range cluster.Sets.All() {
		add(argocd.SetKind, set)
	}
	for _, app := range cluster.Applications.All() {
		add(argocd.ApplicationKind, app)
	}
	var problems problem.List
	for _, name := range names {
		refs, isKnown := known[name]
		if found = append(found, refs...); !isKnown {
			problems.Errorf(problem.Place{}, "no Application, ApplicationSet or package is called %q%s; "+
				"`idpbuilder get packages` shows them", name, problem.Suggest(name, slices.Collect(maps.Keys(known))))
		}
	}
	return found, problems.Err()
}

// devLogs follows the packages that dev deploys, from pass to pass.
type devLogs struct {
	roots   atomic.Pointer[[]kube.Ref]
	cluster *observe.Observer
	stop    func()
}

// update is called between passes.
func (d *devLogs) update(ctx context.Context, how *Logs, env *environment.Environment, p *plan.Plan) {
	if how == nil || p == nil || env.Cluster == nil || !env.Cluster.FollowsArgoCD() {
		return
	}
	var roots []kube.Ref
	for _, pkg := range p.Packages {
		for _, app := range pkg.Applications {
			if !pkg.Builtin && (pkg.Dir != "" || pkg.IsRepo()) {
				roots = append(roots, kube.RefOf(app.Unstructured()))
			}
		}
	}
	if d.roots.Store(&roots); d.cluster == env.Cluster {
		return
	}
	d.close()
	ctx, cancel := context.WithCancel(ctx)
	follower := how.follower(env.Client, env.Cluster, func() []kube.Ref { return *d.roots.Load() })
	var running sync.WaitGroup
	running.Go(func() { follower.Run(ctx) })
	d.cluster, d.stop = env.Cluster, func() { cancel(); running.Wait() }
}

func (d *devLogs) close() {
	if d.stop != nil {
		d.stop()
	}
}
