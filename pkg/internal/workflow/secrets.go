package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// Secret is one row of `get secrets`, in the shape that CNOE's scripts read.
type Secret struct {
	IsCore    bool
	Name      string            `json:"name"`
	Namespace string            `json:"namespace"`
	Username  string            `json:"username,omitempty"`
	Password  string            `json:"password,omitempty"`
	Token     string            `json:"token,omitempty"`
	Data      map[string]string `json:"data,omitempty"`
}

// Secrets returns the core's and the labelled Secrets: of the named packages in that order, or else of all.
func (p *Platform) Secrets(ctx context.Context, packages []string) ([]Secret, error) {
	byPackage := map[string][]Secret{}
	for component, name := range map[string]string{core.ArgoCD: "argocd-initial-admin-secret", core.Gitea: "gitea-credential"} {
		found, err := p.client.CoreV1().Secrets(component).Get(ctx, name, metav1.GetOptions{})
		if kube.Gone(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading Secret %s/%s: %w", component, name, err)
		}
		secret := secretOf(found)
		secret.Data["username"] = cmp.Or(secret.Data["username"], "admin")
		secret.IsCore, secret.Username, secret.Password, secret.Token = true, secret.Data["username"], secret.Data["password"], secret.Data["token"]
		byPackage[component] = []Secret{secret}
	}
	labelled, err := p.client.CoreV1().Secrets("").List(ctx, metav1.ListOptions{LabelSelector: deploy.ShownLabel + "=true"})
	if err != nil {
		return nil, fmt.Errorf("listing Secrets: %w", err)
	}
	all := []string{core.ArgoCD, core.Gitea}
	for _, found := range labelled.Items {
		owner := found.Labels[plan.PackageNameLabel]
		if !slices.ContainsFunc(byPackage[owner], func(s Secret) bool { return s.Name == found.Name && s.Namespace == found.Namespace }) {
			byPackage[owner] = append(byPackage[owner], secretOf(&found))
		}
		if !slices.Contains(all, owner) {
			all = append(all, owner)
		}
	}
	if slices.Sort(all[2:]); len(packages) == 0 {
		packages = all
	}
	secrets := []Secret{}
	for _, name := range packages {
		secrets = append(secrets, byPackage[name]...)
	}
	return secrets, nil
}

func secretOf(found *corev1.Secret) Secret {
	secret := Secret{Name: found.Name, Namespace: found.Namespace, Data: map[string]string{}}
	for key, value := range found.Data {
		secret.Data[key] = string(value)
	}
	return secret
}
