package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply/volumes"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// ShownLabel marks the Secrets that `get secrets` shows.
const ShownLabel = "cnoe.io/cli-secret"

// staleAnnotation lists the keys that have changed, until the workloads that read them have been restarted.
const staleAnnotation = "idpbuilder.dev/changed-keys"

// Secrets makes the packages' Secrets and accounts. A random value is stored before it is used, and never made twice.
type Secrets struct {
	Env      *environment.Environment
	Store    *record.Store
	Reporter progress.Reporter
	Supplied Supplied
	// Leaving names the packages that this run removes.
	Leaving []string
}

// Apply does nothing if an earlier pass in the environment has made the same.
// It returns the workloads that it has restarted, since they had variables from a key that has changed.
func (s Secrets) Apply(
	ctx context.Context, p *plan.Plan, login credentials.Credentials,
) (restarted []*unstructured.Unstructured, _ error) {
	env, specs := s.Env, map[string]any{"": s.Supplied}
	for _, pkg := range p.Packages {
		specs[pkg.Name] = pkg.Spec
	}
	if reflect.DeepEqual(specs, env.Current.Specs) {
		return nil, nil
	}
	env.Current.Specs = nil
	for _, pkg := range p.Packages {
		for _, secret := range pkg.Spec.Secrets {
			more, err := s.make(ctx, pkg, secret)
			if restarted = append(restarted, more...); err != nil {
				return nil, err
			}
		}
		for _, secret := range pkg.Secrets {
			to := spec.Delivery{Name: secret.Name, Namespaces: []string{secret.Namespace}}
			if err := deliver(ctx, env.Client, pkg, to, false, secret.Data); err != nil {
				return nil, err
			}
		}
	}
	if err := accounts(ctx, env, s.Store, p, login); err != nil {
		return nil, err
	}
	env.Current.Specs = specs
	return restarted, nil
}

func (s Secrets) make(
	ctx context.Context, pkg *plan.Package, secret spec.Secret,
) (restarted []*unstructured.Unstructured, _ error) {
	live := map[string]*corev1.Secret{}
	for _, namespace := range secret.Namespaces {
		found, err := s.Env.Client.CoreV1().Secrets(namespace).Get(ctx, secret.Name, metav1.GetOptions{})
		if err == nil {
			live[namespace] = found
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading Secret %s/%s: %w", namespace, secret.Name, err)
		}
	}
	generated, err := s.generate(ctx, pkg, secret, live)
	if err != nil {
		return nil, err
	}
	for _, namespace := range secret.Namespaces {
		wanted := contentOf(pkg.Name, secret, namespace, generated[namespace], s.Supplied)
		if wanted.missing != "" {
			s.Reporter.Warn(fmt.Sprintf("Secret %s/%s is not made, since it needs %s: supply that to a run that names %s",
				namespace, secret.Name, wanted.missing, pkg.Name))
			continue
		}
		ref := kube.Ref{Kind: "Secret", Namespace: namespace, Name: secret.Name}
		more, err := s.write(ctx, pkg, ref, wanted, cmp.Or(live[namespace], &corev1.Secret{}))
		if restarted = append(restarted, more...); err != nil {
			return nil, err
		}
	}
	return restarted, nil
}

// write applies one Secret. What it changes is noted in the same write, so a run that is killed loses no restart.
func (s Secrets) write(
	ctx context.Context, pkg *plan.Package, ref kube.Ref, wanted content, live *corev1.Secret,
) ([]*unstructured.Unstructured, error) {
	stale := strings.Fields(live.Annotations[staleAnnotation])
	for key, value := range wanted.data {
		if live.UID != "" && string(live.Data[key]) != value {
			stale = append(stale, key)
		}
	}
	secret, annotations := kube.Secret(ref.Namespace, ref.Name, wanted.data), map[string]string{}
	labels := map[string]string{plan.PackageNameLabel: pkg.Name, ShownLabel: "true"}
	if len(wanted.private) > 0 {
		text, _ := json.Marshal(wanted.private) // It has only strings.
		labels[kube.PrivateLabel], annotations[kube.PrivateAnnotation] = "true", string(text)
	}
	if len(stale) > 0 {
		annotations[staleAnnotation] = strings.Join(stale, " ")
	}
	secret.SetLabels(labels)
	secret.SetAnnotations(annotations)
	if err := applyInNamespace(ctx, s.Env.Client, secret); err != nil || len(stale) == 0 {
		return nil, err
	}
	var readers []kube.Ref
	for _, workload := range s.Env.Cluster.Workloads() {
		if workload.Namespace == ref.Namespace && readsAtStart(workload.Pod, ref.Name, stale) {
			readers = append(readers, workload.Ref)
		}
	}
	restarted, err := Restart(ctx, s.Env, s.Reporter, "has variables from the changed "+ref.String(), readers)
	if err == nil {
		_, err = s.Env.Client.Patch(ctx, ref, kube.Annotations(kube.Fields{staleAnnotation: nil}))
	}
	return restarted, err
}

// generate returns the random values of a Secret, by namespace.
func (s Secrets) generate(
	ctx context.Context, pkg *plan.Package, secret spec.Secret, live map[string]*corev1.Secret,
) (map[string]map[string]string, error) {
	generated := map[string]map[string]string{}
	if len(secret.Generate) == 0 {
		return generated, nil
	}
	owners := append(formerOwners(s.Env, pkg, secret, live), s.Leaving...)
	_, err := s.Store.UpdateGenerated(ctx, func(values map[string][]byte) {
		for _, key := range secret.Generate {
			find := func(suffix string) (value string) {
				for _, owner := range owners {
					value = cmp.Or(value, string(values[owner+suffix]))
				}
				return value
			}
			common := "_" + secret.Name + "_" + key
			for _, namespace := range secret.Namespaces {
				suffix, value := common, find(common)
				if secret.PerNamespace {
					// A namespace that has had the common value keeps it.
					if live[namespace] == nil || string(live[namespace].Data[key]) != value {
						value = ""
					}
					suffix = common + "_" + namespace
					value = cmp.Or(find(suffix), value)
				}
				if generated[namespace] == nil {
					generated[namespace] = map[string]string{}
				}
				generated[namespace][key] = cmp.Or(value, credentials.Password())
				values[pkg.Name+suffix] = []byte(generated[namespace][key])
			}
		}
	})
	return generated, err
}

// formerOwners returns the packages whose values a Secret should have, the likeliest first. A database keeps the
// password that it was first given, so the values follow the Secret and the volumes when their package is renamed.
func formerOwners(
	env *environment.Environment, pkg *plan.Package, secret spec.Secret, live map[string]*corev1.Secret,
) (owners []string) {
	var ofVolumes []string
	for _, namespace := range secret.Namespaces {
		if found := live[namespace]; found != nil {
			owners = append(owners, found.Labels[plan.PackageNameLabel])
		}
		ofVolumes = append(ofVolumes, volumes.Packages(env.Cluster, namespace)...)
	}
	if slices.Contains(owners, pkg.Name) { // it has only spread to another namespace
		owners = nil
	}
	return slices.Concat(owners, []string{pkg.Name}, ofVolumes)
}

// applyInNamespace applies an object, and makes its namespace if need be.
func applyInNamespace(ctx context.Context, client *kube.Client, object *unstructured.Unstructured) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.GetNamespace()}}
	_, err := client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("making the namespace %s: %w", namespace.Name, err)
	}
	_, err = client.Apply(ctx, object)
	return err
}

// deliver puts values in a Secret in each of some namespaces.
func deliver(
	ctx context.Context, client *kube.Client, pkg *plan.Package, to spec.Delivery, shown bool, values map[string]string,
) error {
	labels := map[string]string{plan.PackageNameLabel: pkg.Name}
	if shown {
		labels[ShownLabel] = "true"
	}
	maps.Copy(labels, to.Labels)
	for _, name := range to.Namespaces {
		secret := kube.Secret(name, to.Name, values)
		secret.SetLabels(labels)
		if err := applyInNamespace(ctx, client, secret); err != nil {
			return err
		}
	}
	return nil
}

// ForgetSecrets drops the generated values of those of some packages that are gone for good.
// Until then they are kept, as the volumes are that may need them.
func ForgetSecrets(
	ctx context.Context, env *environment.Environment, store *record.Store, rec record.Record, packages []string,
) error {
	for _, kept := range volumes.List(env.Cluster, rec) {
		packages = slices.DeleteFunc(slices.Clone(packages), func(name string) bool { return name == kept.Package })
	}
	_, err := store.UpdateGenerated(ctx, func(values map[string][]byte) {
		for _, name := range packages {
			if !rec.Installed(name) && !rec.Removing(name) {
				maps.DeleteFunc(values, func(key string, _ []byte) bool { return strings.HasPrefix(key, name+"_") })
			}
		}
	})
	return err
}
