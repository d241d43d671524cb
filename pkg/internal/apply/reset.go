package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply/volumes"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Reset deletes the objects of Applications, and has Argo CD make them anew.
type Reset struct {
	Env      *environment.Environment
	Monitor  *wait.Monitor
	Reporter progress.Reporter
	Record   record.Record
	// Volumes deletes their claims too.
	Volumes bool
}

// Check refuses an Application whose objects Argo CD is not known to be able to make again.
func (s Reset) Check(ctx context.Context, app *argo.Application) error {
	ref := argocd.Ref(app)
	if app.DeletionTimestamp != nil || app.Annotations[plan.SkippedAnnotation] != "" {
		return problem.New("%s is skipped or being deleted, so nothing would make its objects again", ref)
	}
	version, err := s.Env.Client.Patch(ctx, ref, argocd.Refresh(argo.RefreshTypeNormal))
	if err == nil {
		err = s.until(ctx, ref, "waiting for Argo CD to compare it with its source", func(now *argo.Application) bool {
			_, refreshing := now.IsRefreshRequested()
			app = now
			return kube.Version(now) >= version && !refreshing
		})
	}
	if faults := argocd.ComparisonErrors(app); err == nil && len(faults) > 0 {
		return problem.New("%s cannot be rendered, so nothing would make its objects again: %s", ref, faults[0])
	}
	return err
}

// until waits for an Application to be in some state.
func (s Reset) until(ctx context.Context, ref kube.Ref, waiting string, done func(*argo.Application) bool) error {
	return s.Monitor.Until(ctx, wait.Row(ref), nil, func() (wait.Status, error) {
		switch app := s.Env.Cluster.Applications.Get(ref.Namespace, ref.Name); {
		case app == nil:
			return wait.Status{}, fmt.Errorf("%s has been deleted meanwhile", ref)
		case done(app):
			return wait.Status{}, nil
		}
		return wait.Status{Findings: diagnose.Waiting(waiting)}, nil
	})
}

// Apply returns once the objects are gone, and a whole sync has been asked for. That has the version which it returns.
func (s Reset) Apply(ctx context.Context, ref kube.Ref) (version uint64, _ error) {
	err := progress.Step(s.Reporter, "reset "+ref.Name, func(say func(string)) error {
		doomed, err := s.doomed(ctx, s.Env.Cluster.Applications.Get(ref.Namespace, ref.Name))
		if err == nil {
			err = s.delete(ctx, ref, doomed, say)
		}
		if err == nil {
			version, err = s.sync(ctx, ref)
		}
		return err
	})
	return version, err
}

// doomed is one object to delete. Self-healing may make another of its name at any moment.
type doomed struct {
	kube.Ref
	uid types.UID
	// orphans says that what it owns must stay.
	orphans bool
}

// doomed leaves out what holds the objects of others, what Argo CD itself would never delete, and namesakes of objects
// in other clusters.
func (s Reset) doomed(ctx context.Context, app *argo.Application) (all []doomed, _ error) {
	if app == nil {
		return nil, nil
	}
	var resources []kube.Ref
	for _, resource := range app.Status.Resources {
		ref := argocd.ResourceRef(resource)
		if resource.Hook || argocd.IsApplication(ref) || resource.RequiresPruning ||
			slices.Contains([]string{"Namespace", "CustomResourceDefinition", "PersistentVolume", "AppProject"}, ref.Kind) {
			continue
		}
		live, err := s.Env.Client.Get(ctx, ref)
		if kube.Gone(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
		notes := live.GetAnnotations()
		instance, _, _ := strings.Cut(notes[argocd.TrackingAnnotation], ":")
		switch {
		case instance != app.InstanceName(core.NamespaceOf(core.ArgoCD)):
			s.Reporter.Warn(fmt.Sprintf("%s stays, since it is not tracked as part of %s", ref, app.Name))
			continue
		case ref.Kind == "PersistentVolumeClaim":
		case strings.Contains(notes[argocd.OptionsAnnotation], "Delete=") || notes["helm.sh/resource-policy"] == "keep",
			slices.Contains(s.Record.Core, ref):
			s.Reporter.Warn(ref.String() + " stays, since it is marked never to be deleted")
			continue
		default:
			all = append(all, doomed{Ref: ref, uid: live.GetUID()})
		}
		resources = append(resources, withoutGroup(ref))
	}
	for _, claim := range volumes.ClaimsOf(s.Env.Cluster, s.Record, resources) {
		if s.Volumes {
			all = append(all, doomed{Ref: claim.Ref, uid: claim.UID})
			continue
		}
		for i, one := range all {
			all[i].orphans = one.orphans || slices.Contains(claim.Collectors, withoutGroup(one.Ref))
		}
	}
	return all, nil
}

func withoutGroup(ref kube.Ref) kube.Ref {
	ref.Group = ""
	return ref
}

func (s Reset) delete(ctx context.Context, app kube.Ref, all []doomed, say func(string)) error {
	var pods []doomed
	for _, one := range all {
		for _, pod := range s.Env.Cluster.Pods.Under(one.Ref) {
			pods = append(pods, doomed{Ref: kube.Ref{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name}, uid: pod.UID})
		}
		if one.Kind == "PersistentVolumeClaim" {
			if err := volumes.Unguard(ctx, s.Env, one.Ref); err != nil {
				return err
			}
		}
	}
	// Claims go first, so that no new pod is given one that is about to go. Pods go last, or they would be replaced.
	slices.SortStableFunc(all, func(a, b doomed) int {
		return cmp.Compare(strings.Count(b.Kind, "PersistentVolumeClaim"), strings.Count(a.Kind, "PersistentVolumeClaim"))
	})
	all = append(all, pods...)
	for _, one := range all {
		if err := s.Env.Client.DeleteExactly(ctx, one.Ref, one.uid, one.orphans); err != nil {
			return err
		}
	}
	return s.Monitor.Until(ctx, "reset "+app.Name, say, func() (wait.Status, error) {
		for ; len(all) > 0; all = all[1:] {
			live, err := s.Env.Client.Get(ctx, all[0].Ref)
			if err != nil && !kube.Gone(err) {
				return wait.Status{}, fmt.Errorf("reading %s: %w", all[0].Ref, err)
			} else if err == nil && live.GetUID() == all[0].uid {
				left := diagnose.Finding{Object: all[0].Ref, Text: "is being deleted", Kind: diagnose.Starting, Terminating: true}
				return wait.Status{Findings: diagnose.Findings{left}}, nil
			}
		}
		return wait.Status{}, nil
	})
}

// sync takes the place of any that self-healing has begun, which would run no hooks.
func (s Reset) sync(ctx context.Context, ref kube.Ref) (version uint64, err error) {
	waited := s.until(ctx, ref, "ending its last sync", func(app *argo.Application) bool {
		if state := app.Status.OperationState; !argocd.Operating(app) {
			version, err = s.Env.Client.Patch(ctx, ref, argocd.Sync(app, false, ""))
		} else if state != nil && state.Phase == "Running" {
			_, err = s.Env.Client.Patch(ctx, ref, argocd.Terminate(app))
		}
		return version > 0 || err != nil
	})
	return version, cmp.Or(err, waited)
}

// AwaitManual waits for the sync of an Application that is synced by hand, which a run's verdict would not.
func (s Reset) AwaitManual(ctx context.Context, ref kube.Ref, version uint64) error {
	var failure error
	err := s.until(ctx, ref, "waiting until it is synced and healthy", func(app *argo.Application) bool {
		state := app.Status.OperationState
		if argocd.Automated(app) != nil {
			return true
		} else if kube.Version(app) < version || argocd.Operating(app) || state == nil {
			return false
		} else if !state.Phase.Successful() || app.Status.Health.Status == "Degraded" {
			failure = fmt.Errorf("%s is %s after its sync: %s", ref, app.Status.Health.Status, state.Message)
		}
		return failure != nil || app.Status.Health.Status == "Healthy" || app.Status.Health.Status == "Suspended"
	})
	return cmp.Or(err, failure)
}
