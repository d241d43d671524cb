package deploy

import (
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
)

const (
	// generatedSecret, beside the record, keeps every generated value under PACKAGE_SECRET_KEY.
	generatedSecret = "generated"
	// ShownLabel marks the Secrets that `get secrets` shows.
	ShownLabel = "cnoe.io/cli-secret"
)

// secrets makes the packages' Secrets. Each value is stored before it is used, and never made twice.
func (r *run) secrets(ctx context.Context) error {
	name := func(pkg *plan.Package, secret, key string) string { return pkg.Name + "_" + secret + "_" + key }
	values, err := r.Store.UpdateSecret(ctx, generatedSecret, func(values map[string][]byte) {
		for _, pkg := range r.Plan.Packages {
			for _, secret := range pkg.Spec.Secrets {
				for _, key := range secret.Generate {
					if values[name(pkg, secret.Name, key)] == nil {
						values[name(pkg, secret.Name, key)] = []byte(credentials.Password())
					}
				}
			}
		}
	})
	if err != nil {
		return err
	}
	for _, pkg := range r.Plan.Packages {
		for _, secret := range pkg.Spec.Secrets {
			data := fields{}
			for _, key := range secret.Generate {
				data[key] = base64.StdEncoding.EncodeToString(values[name(pkg, secret.Name, key)])
			}
			for _, namespace := range secret.Namespaces {
				if err := r.applySecret(ctx, namespace, secret.Name, map[string]string{ShownLabel: "true", plan.PackageNameLabel: pkg.Name}, data); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (r *run) applySecret(ctx context.Context, namespace, name string, labels map[string]string, data fields) error {
	_, err := r.Client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("making the namespace %s: %w", namespace, err)
	}
	secret := kube.Object("v1", "Secret", namespace, name, fields{"data": data})
	secret.SetLabels(labels)
	_, err = r.Client.Apply(ctx, secret)
	return err
}

// forgetSecrets drops a package's generated values. They are kept as long as its volumes, which may need them.
func (r *run) forgetSecrets(ctx context.Context, pkg string) error {
	_, err := r.Store.UpdateSecret(ctx, generatedSecret, func(values map[string][]byte) {
		maps.DeleteFunc(values, func(key string, _ []byte) bool { return strings.HasPrefix(key, pkg+"_") })
	})
	return err
}
