package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

const (
	// ownAnnotation marks what was made for a test, which is all that a run may replace or delete.
	ownAnnotation = "idpbuilder.dev/test"
	// cleanUpTimeout bounds the deletion of a group's objects, and hastyTimeout that after Ctrl-C.
	cleanUpTimeout, hastyTimeout = 2 * time.Minute, 5 * time.Second
	// createTimeout allows for the slowest admission webhook that Kubernetes waits for.
	createTimeout = 35 * time.Second
)

// made is an object as the API server has stored it.
type made struct {
	object *unstructured.Unstructured
	api    dynamic.ResourceInterface
}

// removeLeftovers deletes what an earlier run has kept of a group, in the order of cleanUp. In the order of making,
// a definition would go before its objects, whose finalizers nothing would then remove.
func (r Runner) removeLeftovers(ctx context.Context, group Group) error {
	for _, step := range slices.Backward(group.Steps) {
		api, err := r.Client.Resource(group.ref(step), step.Object.GroupVersionKind().Version)
		if err != nil || step.Object.GetName() == "" { // Making it reports the fault, if that lasts.
			continue
		}
		old, err := api.Get(ctx, step.Object.GetName(), metav1.GetOptions{})
		if err != nil || old.GetAnnotations()[ownAnnotation] == "" {
			continue
		}
		if err := (made{old, api}).remove(ctx); err != nil {
			return fmt.Errorf("deleting an earlier run's %s: %w", kube.RefOf(old), err)
		}
	}
	return nil
}

// makeAll adds each object that it makes to all, also when a later one fails.
func (r Runner) makeAll(ctx context.Context, group Group, steps []Step, all *[]made) error {
	for _, step := range steps {
		var one made
		err := kube.Retry(ctx, mayPass, func() (err error) {
			one, err = r.make(ctx, group, step)
			return err
		})
		if err != nil {
			return fmt.Errorf("making %s %s: %w", step.Object.GetKind(), group.ref(step).Name, err)
		} else if one.object != nil {
			*all = append(*all, one)
		}
	}
	return nil
}

// mayPass allows for a kind that an earlier step has defined, and for a new namespace's default account.
func mayPass(err error) bool {
	noAccount := apierrors.IsForbidden(err) && strings.Contains(err.Error(), `serviceaccount "default" not found`)
	// A kind that an earlier run had defined too is still known to the client, and for a moment not to the server.
	status, _ := errors.AsType[*apierrors.StatusError](err)
	noNamespace := apierrors.IsNotFound(err) && status != nil && status.ErrStatus.Details != nil &&
		status.ErrStatus.Details.Kind == "namespaces"
	return noAccount || kube.Transient(err) && !noNamespace
}

// make returns no object if Argo CD has made it already, as it does for a hook that has other events too.
func (r Runner) make(ctx context.Context, group Group, step Step) (one made, err error) {
	if one.api, err = r.Client.Resource(group.ref(step), step.Object.GroupVersionKind().Version); err != nil {
		return one, err
	}
	if name := step.Object.GetName(); name != "" {
		old, err := one.api.Get(ctx, name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			err = nil
		case err != nil:
		case old.GetAnnotations()[ownAnnotation] != "": // an earlier step's
			err = made{old, one.api}.remove(ctx)
		case !isSameHook(old, step.Object):
			err = errors.New("it exists, and no test has made it: give the test's another name")
		case !step.IsTest:
			return one, nil
		default:
			err = made{old, one.api}.remove(ctx)
		}
		if err != nil {
			return one, err
		}
	}
	object := step.Object.DeepCopy()
	if metadata, _ := object.Object["metadata"].(map[string]any); metadata["annotations"] == nil {
		delete(metadata, "annotations") // A template may leave the key with no value.
	}
	owner := group.Package + "/" + group.Name
	if err := unstructured.SetNestedField(object.Object, owner, "metadata", "annotations", ownAnnotation); err != nil {
		return one, err
	}
	if step.IsTest { // or it could be gone before its outcome and its logs are read
		unstructured.RemoveNestedField(object.Object, "spec", "ttlSecondsAfterFinished")
	}
	options := metav1.CreateOptions{FieldManager: kube.FieldManager, FieldValidation: metav1.FieldValidationStrict}
	if ctx.Err() != nil {
		return one, context.Cause(ctx)
	}
	// A request that Ctrl-C cut short could make an object that is not known to be there.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), createTimeout)
	defer cancel()
	one.object, err = one.api.Create(ctx, object, options)
	return one, err
}

func isSameHook(live, hook *unstructured.Unstructured) bool {
	events := hook.GetAnnotations()["helm.sh/hook"]
	return events != "" && events == live.GetAnnotations()["helm.sh/hook"]
}

// cleanUp deletes the last first, since an object may need those before it in order to go.
func (r Runner) cleanUp(ctx context.Context, all []made) {
	if r.Keep {
		return
	}
	patient, cancel := context.WithTimeout(ctx, cleanUpTimeout)
	defer cancel()
	for _, one := range slices.Backward(all) {
		var err error
		// A Namespace takes many seconds, and nothing waits for it but a test that makes it again.
		if patient.Err() == nil && one.object.GetKind() != "Namespace" {
			err = one.remove(patient)
		} else {
			hasty, cancel := context.WithTimeout(context.WithoutCancel(ctx), hastyTimeout)
			err = one.delete(hasty)
			cancel()
		}
		if err != nil && ctx.Err() == nil {
			r.Reporter.Warn(fmt.Sprintf("a test has left %s behind: %v", kube.RefOf(one.object), err))
		}
	}
}

// delete never deletes another object that has taken the name.
func (m made) delete(ctx context.Context) error {
	options := metav1.NewPreconditionDeleteOptions(string(m.object.GetUID()))
	options.PropagationPolicy = new(metav1.DeletePropagationForeground)
	if err := m.api.Delete(ctx, m.object.GetName(), *options); !kube.Gone(err) && !apierrors.IsConflict(err) {
		return err
	}
	return nil
}

// remove returns once the object is gone, with all that it owns.
func (m made) remove(ctx context.Context) error {
	if err := m.delete(ctx); err != nil {
		return err
	}
	named := fields.OneTermEqualSelector("metadata.name", m.object.GetName()).String()
	for {
		options := metav1.ListOptions{FieldSelector: named}
		left, err := m.api.List(ctx, options)
		if kube.Gone(err) || err == nil && (len(left.Items) == 0 || left.Items[0].GetUID() != m.object.GetUID()) {
			return nil
		} else if err != nil {
			return err
		}
		options.ResourceVersion = left.GetResourceVersion()
		changes, err := m.api.Watch(ctx, options)
		if err != nil {
			return err
		}
		awaitOne(ctx, changes)
		if ctx.Err() != nil {
			return fmt.Errorf("its deletion has not ended (finalizers: %s)", strings.Join(left.Items[0].GetFinalizers(), ", "))
		}
	}
}

func awaitOne(ctx context.Context, changes watch.Interface) {
	defer changes.Stop()
	select {
	case <-ctx.Done():
	case <-changes.ResultChan():
	}
}
