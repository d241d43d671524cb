package testplatform

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/argoproj/argo-cd/gitops-engine/pkg/utils/kube"
	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
)

const (
	argoNamespace = "argocd"
	argoManager   = "argocd-controller"
	// controllerSet runs the real application controller. The scripted one works only while that would.
	controllerSet = "argocd-application-controller"
)

// ArgoCD is a script of the application and ApplicationSet controllers, after their source.
//
// It knows sources that are one directory of plain manifests in Gitea, and list generators with Go templates.
// It has no hooks and no waves. Like the real one, it decides by a cache of the cluster, which lags.
type ArgoCD struct {
	client    dynamic.Interface
	gitea     *Gitea
	informers dynamicinformer.DynamicSharedInformerFactory
	passes    loop
	// working is held for the length of a pass, or of a pause.
	working sync.Mutex
	// sources has the manifests of each directory and commit that have been read.
	sources sync.Map
}

// snapshot is the cache at the start of a pass.
type snapshot map[kube.ResourceKey]*unstructured.Unstructured

func startArgoCD(t *testing.T, client dynamic.Interface, gitea *Gitea) *ArgoCD {
	a := &ArgoCD{client: client, gitea: gitea, passes: newLoop()}
	a.passes.run(t, "Argo CD", a.pass)
	return a
}

// Pause stops the controllers until resume is called, or the test ends.
func (a *ArgoCD) Pause(t *testing.T) (resume func()) {
	a.working.Lock()
	resume = sync.OnceFunc(a.working.Unlock)
	t.Cleanup(resume)
	return resume
}

func (a *ArgoCD) pass(ctx context.Context) []error {
	a.working.Lock()
	defer a.working.Unlock()
	if a.informers == nil {
		if err := a.watch(ctx); err != nil {
			return []error{err}
		}
	}
	cluster := snapshot{}
	for kind, version := range kinds() {
		for _, item := range a.informers.ForResource(resourceOf(version, kind)).Informer().GetStore().List() {
			object := item.(*unstructured.Unstructured)
			cluster[kube.GetResourceKey(object)] = object
		}
	}
	if cluster[kube.NewResourceKey("apps", "StatefulSet", argoNamespace, controllerSet)] == nil {
		return nil
	}
	var group sync.WaitGroup
	errs := make([]error, len(cluster))
	for i, object := range slices.Collect(maps.Values(cluster)) {
		switch object.GetKind() {
		case "Application":
			group.Go(func() { errs[i] = a.reconcile(ctx, cluster, typed[argo.Application](object)) })
		case "ApplicationSet":
			group.Go(func() { errs[i] = a.generate(ctx, cluster, object) })
		}
	}
	group.Wait()
	return errs
}

// watch fills the cache once Argo CD is installed. Before that, its own kinds do not exist.
func (a *ArgoCD) watch(ctx context.Context) error {
	sets := a.client.Resource(resourceOf("apps/v1", "StatefulSet")).Namespace(argoNamespace)
	if _, err := sets.Get(ctx, controllerSet, metav1.GetOptions{}); err != nil {
		return err
	}
	a.informers = dynamicinformer.NewDynamicSharedInformerFactory(a.client, 0)
	for kind, version := range kinds() {
		a.passes.follow(a.informers.ForResource(resourceOf(version, kind)).Informer())
	}
	a.informers.Start(ctx.Done())
	a.informers.WaitForCacheSync(ctx.Done())
	return nil
}

// reconcile takes an Application one step on. Each step is a write of its own, so that a watch sees every state.
func (a *ArgoCD) reconcile(ctx context.Context, cluster snapshot, seen *argo.Application) (err error) {
	app := seen.DeepCopy()
	switch a.refresh(ctx, cluster, app); {
	case !equality.Semantic.DeepEqual(app, seen):
	case app.Operation != nil:
		a.operate(ctx, cluster, app)
	case app.DeletionTimestamp != nil:
		err = a.finalize(ctx, cluster, app)
	default:
		autoSync(app)
	}
	if err != nil || equality.Semantic.DeepEqual(app, seen) {
		return err
	}
	seen.ResourceVersion = "" // so that the patch has it, and applies only to what was seen
	patch, err := jsonpatch.CreateMergePatch(encoded(seen), encoded(app))
	if err != nil {
		return err
	}
	api := a.client.Resource(resourceOf(argoVersion, "Application")).Namespace(app.Namespace)
	_, err = api.Patch(ctx, app.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: argoManager})
	return err
}

// typed cannot fail for an object that has passed its CRD's schema.
func typed[T any](object *unstructured.Unstructured) *T {
	var result T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &result); err != nil {
		panic(err)
	}
	return &result
}

func encoded(object any) []byte {
	text, _ := json.Marshal(object) // API types cannot fail
	return text
}
