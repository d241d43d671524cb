package wait

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Component is how a part of the core stands. Its JSON form is what status prints.
type Component struct {
	Name    string `json:"name"`
	Healthy bool   `json:"healthy"`
}

// Inspection is how a platform stands at one moment.
type Inspection struct {
	// Cluster is followed until the context of Inspect ends.
	Cluster      *observe.Observer
	Core         []Component
	Applications []Application
	Unready      []Unready
	Warnings     []string
	// Others are the Applications that belong to no package.
	Others        []Application
	OthersUnready []Unready
}

// Inspect judges a platform as a run would, but once, and without asking anything of Argo CD.
// starts has the start of each node that has lately restarted.
func Inspect(
	ctx context.Context, client *kube.Client, rec record.Record, known assess.Repositories, starts map[string]time.Time,
) (*Inspection, error) {
	cluster, err := observe.Start(ctx, ctx, client)
	if err != nil {
		return nil, err
	}
	if present, err := cluster.FollowAnyArgoCD(ctx); err != nil {
		return nil, err
	} else if !present {
		return nil, errors.New("the cluster has no Argo CD yet: run `idpbuilder create` again")
	}
	found := &Inspection{Cluster: cluster, Applications: []Application{}}
	note := func(name string, findings diagnose.Findings) {
		if findings.Enrich(ctx, client); len(findings) > 0 {
			found.Unready = append(found.Unready, Unready{name, findings})
		}
	}
	var stale diagnose.Findings
	if len(starts) > 0 {
		if err := cluster.FollowEndpoints(ctx); err != nil {
			return nil, err
		}
		stale = staleStatuses(cluster, starts)
		note("the node", stale)
	}
	for _, component := range core.Components() {
		findings, err := componentFindings(ctx, client, cluster, rec, component)
		if err != nil {
			return nil, err
		}
		found.Core = append(found.Core, Component{component, len(findings)+len(stale) == 0})
		note(component, findings)
	}
	for _, pkg := range rec.Packages {
		for _, ref := range pkg.Applications {
			root := glance(cluster, known, ref, pkg.Name, Latest(starts))
			// A container that has passed its probe is about to count as up, or to crash.
			for limit := time.Now().Add(5 * time.Second); root.settling() && time.Now().Before(limit) && ctx.Err() == nil; {
				time.Sleep(100 * time.Millisecond)
				root = glance(cluster, known, ref, pkg.Name, Latest(starts))
			}
			found.Applications = append(found.Applications, root.states()...)
			note(Row(ref), root.status.Findings)
			for _, member := range root.all() {
				found.Warnings = append(found.Warnings, member.verdict.Warnings...)
			}
		}
	}
	found.Applications, found.Others = withSkipped(found.Applications, known), []Application{}
	for _, ref := range otherRoots(cluster, rec) {
		root := glance(cluster, known, ref, "", Latest(starts))
		if found.Others = append(found.Others, root.states()...); !root.status.Findings.OnlySettling() {
			root.status.Findings.Enrich(ctx, client)
			found.OthersUnready = append(found.OthersUnready, Unready{Row(ref), root.status.Findings})
		}
	}
	return found, context.Cause(ctx)
}

// otherRoots returns the Applications that no package has, and that no other Application makes.
func otherRoots(cluster *observe.Observer, rec record.Record) (roots []kube.Ref) {
	var ours []kube.Ref
	for _, pkg := range rec.Packages {
		ours = append(ours, pkg.Applications...)
	}
	for _, old := range rec.Obsolete {
		ours = append(ours, old.Applications...)
	}
	covered := map[kube.Ref]bool{}
	for _, app := range cluster.Family(ours...) {
		covered[argocd.Ref(app)] = true
	}
	for _, app := range cluster.Applications.All() {
		if ref := argocd.Ref(app); !covered[ref] && app.Annotations[plan.SkippedAnnotation] == "" {
			roots = append(roots, ref)
			for _, member := range cluster.Family(ref) {
				covered[argocd.Ref(member)] = argocd.Ref(member) != ref
			}
		}
	}
	return slices.DeleteFunc(roots, func(ref kube.Ref) bool { return covered[ref] })
}

// Latest returns the last of the nodes' starts, or the zero time.
func Latest(starts map[string]time.Time) time.Time {
	return slices.MaxFunc(append(slices.Collect(maps.Values(starts)), time.Time{}), time.Time.Compare)
}

func (n *node) settling() bool { return len(n.status.Findings) > 0 && n.status.Findings.OnlySettling() }

// glance assesses a tree by Argo CD's last comparisons, of which it believes those made after the last restart.
func glance(cluster *observe.Observer, known assess.Repositories, ref kube.Ref, pkg string, restart time.Time) *node {
	first := func(ref kube.Ref) assess.Memory {
		app := cluster.Applications.Get(ref.Namespace, ref.Name)
		stale := ref.Kind == argocd.ApplicationKind && app != nil && app.Status.ReconciledAt != nil &&
			app.Status.ReconciledAt.Time.Before(restart)
		return assess.Memory{Compared: !stale}
	}
	root := newNode(ref, pkg)
	root.memory = first(ref)
	root.assess(assess.View{Cluster: cluster, Repositories: known, Restart: restart}, first, time.Now())
	return root
}

// Broken reports whether an Application is in trouble that a run is unlikely to mend. Drift is not, unless a run
// has failed on it before. Just after a restart, what is only starting has faults too, so nothing else counts.
func Broken(
	cluster *observe.Observer, known assess.Repositories, ref kube.Ref, pkg string, failedBefore, restarted bool,
) bool {
	if restarted && !failedBefore {
		return false
	}
	return slices.ContainsFunc(glance(cluster, known, ref, pkg, time.Time{}).all(), func(n *node) bool {
		findings := n.verdict.Findings
		fault := slices.ContainsFunc(findings.All(), func(finding diagnose.Finding) bool {
			return finding.Kind == diagnose.Cause && !finding.Transient
		})
		exists, curable := n.seen > 0, n.verdict.Action.Verb != assess.None
		return fault || !findings.OnlySettling() && (failedBefore || exists && !curable)
	})
}

func componentFindings(
	ctx context.Context, client *kube.Client, cluster *observe.Observer, rec record.Record, component string,
) (findings diagnose.Findings, _ error) {
	for _, ref := range rec.Core {
		if ref.Namespace != core.NamespaceOf(component) {
			continue
		}
		if rollout := assess.RolloutOf(cluster, ref); ref.IsWorkload() && (!rollout.Done(1) || rollout.Ready == 0) {
			findings = append(findings, unreadyWorkload(cluster, ref, rollout, time.Now())...)
		}
		if component != core.DNS || ref.Kind != "ConfigMap" || ref.Name != "coredns" {
			continue
		}
		// CoreDNS's pods stay ready with a Corefile that has lost the platform's hosts and the packages' zones.
		config, err := client.CoreV1().ConfigMaps(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
		owner, _, tracked := strings.Cut(config.Annotations[argocd.TrackingAnnotation], ":")
		if tracked && !strings.Contains(config.Data["Corefile"], "import /etc/coredns-configs/") {
			text := "is overwritten by Application " + owner + ", so pods cannot resolve the platform's hosts: " + advice(ref)
			findings = append(findings, diagnose.Finding{Object: ref, Text: text, Kind: diagnose.Cause})
		}
	}
	return findings, nil
}
