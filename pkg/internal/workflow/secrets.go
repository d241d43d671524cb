package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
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
	// Hidden names the keys that hold a value from the user's environment or files. Data lacks them.
	Hidden []string `json:"hidden,omitempty"`
}

// Secrets returns the core's and the labelled Secrets: of the named packages in that order, or else of all.
func (p *Platform) Secrets(ctx context.Context, packages []string) ([]Secret, error) {
	byPackage, err := p.coreSecrets(ctx)
	if err != nil {
		return nil, err
	}
	shown := metav1.ListOptions{LabelSelector: apply.ShownLabel + "=true"}
	labelled, err := p.client.CoreV1().Secrets("").List(ctx, shown)
	if err != nil {
		return nil, fmt.Errorf("listing Secrets: %w", err)
	}
	for _, found := range labelled.Items {
		owner := found.Labels[plan.PackageNameLabel]
		same := func(s Secret) bool { return s.Name == found.Name && s.Namespace == found.Namespace }
		if !slices.ContainsFunc(byPackage[owner], same) {
			byPackage[owner] = append(byPackage[owner], secretOf(&found))
		}
	}
	owners := slices.Sorted(maps.Keys(byPackage))
	if err := p.checkPackageNames(packages, owners); err != nil {
		return nil, err
	}
	if len(packages) == 0 {
		first := []string{core.ArgoCD, core.Gitea}
		packages = append(first, slices.DeleteFunc(owners, func(name string) bool { return slices.Contains(first, name) })...)
	}
	secrets := []Secret{}
	for _, name := range packages {
		secrets = append(secrets, byPackage[name]...)
	}
	return secrets, nil
}

// FindSecret returns the one of some that is called NAME or NAMESPACE/NAME. argocd and gitea stand for their logins.
func FindSecret(secrets []Secret, name string) (Secret, error) {
	var found []Secret
	var known, places []string
	for _, s := range secrets {
		full := s.Namespace + "/" + s.Name
		if known = append(known, s.Name, full); name == s.Name || name == full || s.IsCore && name == s.Namespace {
			found, places = append(found, s), append(places, full)
		}
	}
	if len(found) == 0 {
		return Secret{}, problem.New("no Secret is called %q%s; `idpbuilder get secrets` shows them",
			name, problem.Suggest(name, append(known, core.ArgoCD, core.Gitea)))
	} else if slices.ContainsFunc(found, func(s Secret) bool { return !maps.Equal(s.Data, found[0].Data) }) {
		return Secret{}, problem.New("%s differs by namespace: name one of %s", name, strings.Join(places, ", "))
	}
	return found[0], nil
}

// Value returns that of a key. With none, that is the password, or else the only key.
func (s Secret) Value(key string) (string, error) {
	keys := sortedSet(slices.AppendSeq(slices.Clone(s.Hidden), maps.Keys(s.Data)))
	if key == "" && len(keys) == 1 {
		key = keys[0]
	}
	value, found := s.Data[cmp.Or(key, "password")]
	switch {
	case found:
		return value, nil
	case slices.Contains(s.Hidden, cmp.Or(key, "password")):
		return "", problem.New("the key %s of Secret %s/%s holds a value from your environment or a file, "+
			"which idpbuilder never prints: kubectl does", cmp.Or(key, "password"), s.Namespace, s.Name)
	case key == "":
		return "", problem.New("Secret %s has no password: name one of its keys, %s", s.Name, strings.Join(keys, ", "))
	}
	return "", problem.New("Secret %s has no key %q: it has %s", s.Name, key, strings.Join(keys, ", "))
}

// coreSecrets returns the administrators' logins, by component.
func (p *Platform) coreSecrets(ctx context.Context) (map[string][]Secret, error) {
	names := map[string]string{core.ArgoCD: "argocd-initial-admin-secret", core.Gitea: "gitea-credential"}
	secrets := map[string][]Secret{}
	for component, name := range names {
		found, err := p.client.CoreV1().Secrets(component).Get(ctx, name, metav1.GetOptions{})
		if kube.Gone(err) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("reading Secret %s/%s: %w", component, name, err)
		}
		secret := secretOf(found)
		secret.IsCore = true
		secret.Data["username"] = cmp.Or(secret.Data["username"], "admin") // Argo CD's Secret has only the password
		secret.Username, secret.Password = secret.Data["username"], secret.Data["password"]
		secret.Token = secret.Data["token"]
		secrets[component] = []Secret{secret}
	}
	return secrets, nil
}

// checkPackageNames refuses a name that is nobody's. A package that merely has no Secret is no mistake.
func (p *Platform) checkPackageNames(names, owners []string) error {
	known := slices.Concat(core.Components(), owners)
	for _, pkg := range p.Record.Packages {
		known = append(known, pkg.Name)
		for _, app := range pkg.Applications {
			known = append(known, app.Name)
		}
	}
	var problems problem.List
	for _, name := range names {
		if !slices.Contains(known, name) {
			problems.Errorf(problem.Place{}, "no package is called %q%s; `idpbuilder get packages` shows them",
				name, problem.Suggest(name, known))
		}
	}
	return problems.Err()
}

func secretOf(found *corev1.Secret) Secret {
	secret := Secret{Name: found.Name, Namespace: found.Namespace, Data: map[string]string{}}
	private := kube.PrivateKeys(found)
	for _, key := range slices.Sorted(maps.Keys(found.Data)) {
		if _, hidden := private[key]; hidden {
			secret.Hidden = append(secret.Hidden, key)
		} else {
			secret.Data[key] = string(found.Data[key])
		}
	}
	return secret
}
