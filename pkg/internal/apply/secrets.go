package apply

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply/volumes"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// ShownLabel marks the Secrets that `get secrets` shows.
const ShownLabel = "cnoe.io/cli-secret"

// Secrets makes the packages' Secrets and accounts, unless an earlier pass in the environment has made the same.
// Each value is stored before it is used, and never made twice. leaving names the packages that this run removes.
func Secrets(
	ctx context.Context, env *environment.Environment, store *record.Store,
	p *plan.Plan, login credentials.Credentials, leaving []string,
) error {
	specs := map[string]any{}
	for _, pkg := range p.Packages {
		specs[pkg.Name] = pkg.Spec
	}
	if reflect.DeepEqual(specs, env.Current.Specs) {
		return nil
	}
	env.Current.Specs = nil
	for _, pkg := range p.Packages {
		for _, secret := range pkg.Spec.Secrets {
			if err := generateSecret(ctx, env, store, pkg, secret, leaving); err != nil {
				return err
			}
		}
		for _, secret := range pkg.Secrets {
			to := spec.Delivery{Name: secret.Name, Namespaces: []string{secret.Namespace}}
			if err := deliver(ctx, env.Client, pkg, to, false, secret.Data); err != nil {
				return err
			}
		}
	}
	if err := accounts(ctx, env, store, p, login); err != nil {
		return err
	}
	env.Current.Specs = specs
	return nil
}

func generateSecret(
	ctx context.Context, env *environment.Environment, store *record.Store,
	pkg *plan.Package, secret spec.Secret, leaving []string,
) error {
	owners, err := formerOwners(ctx, env, pkg, secret)
	if err != nil {
		return err
	}
	data := map[string]string{}
	_, err = store.UpdateGenerated(ctx, func(values map[string][]byte) {
		for _, key := range secret.Generate {
			stored := func(owner string) string { return owner + "_" + secret.Name + "_" + key }
			for _, owner := range slices.Concat(owners, leaving) {
				data[key] = cmp.Or(data[key], string(values[stored(owner)]))
			}
			data[key] = cmp.Or(data[key], credentials.Password())
			values[stored(pkg.Name)] = []byte(data[key])
		}
	})
	if err != nil {
		return err
	}
	return deliver(ctx, env.Client, pkg, spec.Delivery{Name: secret.Name, Namespaces: secret.Namespaces}, true, data)
}

// formerOwners returns the packages whose values a Secret should have, the likeliest first. A database keeps the
// password that it was first given, so the values follow the Secret and the volumes when their package is renamed.
func formerOwners(
	ctx context.Context, env *environment.Environment, pkg *plan.Package, secret spec.Secret,
) (owners []string, _ error) {
	var ofVolumes []string
	for _, namespace := range secret.Namespaces {
		live, err := env.Client.CoreV1().Secrets(namespace).Get(ctx, secret.Name, metav1.GetOptions{})
		if err == nil {
			owners = append(owners, live.Labels[plan.PackageNameLabel])
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading Secret %s/%s: %w", namespace, secret.Name, err)
		}
		ofVolumes = append(ofVolumes, volumes.Packages(env.Cluster, namespace)...)
	}
	if slices.Contains(owners, pkg.Name) { // it has only spread to another namespace
		owners = nil
	}
	return slices.Concat(owners, []string{pkg.Name}, ofVolumes), nil
}

// deliver puts values in a Secret in each of some namespaces, which it makes if need be.
func deliver(
	ctx context.Context, client *kube.Client, pkg *plan.Package, to spec.Delivery, shown bool, values map[string]string,
) error {
	labels := map[string]string{plan.PackageNameLabel: pkg.Name}
	if shown {
		labels[ShownLabel] = "true"
	}
	maps.Copy(labels, to.Labels)
	for _, name := range to.Namespaces {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		_, err := client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("making the namespace %s: %w", name, err)
		}
		secret := kube.Secret(name, to.Name, values)
		secret.SetLabels(labels)
		if _, err := client.Apply(ctx, secret); err != nil {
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
