package apply

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/crypto/bcrypt"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// The kinds of an account's stored values. No Secret's name has capitals, so none collides with those.
const (
	giteaPassword = "User"
	argoPassword  = "Account"
	argoHash      = "Hash"
	clientID      = "ClientID"
	clientSecret  = "ClientSecret"
)

// storedKey names an account's value among the generated ones.
func storedKey(pkg, kind, name string) string {
	return fmt.Sprintf("%s_%s_%.8x", pkg, kind, sha256.Sum256([]byte(name)))
}

// accounts makes what the packages ask for in Gitea and Argo CD, and delivers the results in Secrets.
func accounts(
	ctx context.Context, env *environment.Environment, store *record.Store, p *plan.Plan, login credentials.Credentials,
) error {
	stored, err := store.UpdateGenerated(ctx, func(values map[string][]byte) { generateLogins(values, p) })
	if err != nil {
		return err
	}
	// A team may have another package's user, so all users come first.
	for _, pkg := range p.Packages {
		for _, user := range pkg.Spec.Gitea.Users {
			password := string(stored[storedKey(pkg.Name, giteaPassword, user.Name)])
			if p.Platform.DevPassword {
				password = login.GiteaPassword
			}
			if err := giteaUser(ctx, env, pkg, user, password); err != nil {
				return fmt.Errorf("package %s: %w", pkg.Name, err)
			}
		}
	}
	issuer := map[string]string{"issuer": p.Platform.URL(core.Gitea), "ca.crt": string(login.CACert)}
	for _, pkg := range p.Packages {
		for _, organization := range pkg.Spec.Gitea.Organizations {
			err := env.Gitea.Do(ctx, func(client *gitea.Client) error { return client.EnsureOrganization(ctx, organization) })
			if err != nil {
				return fmt.Errorf("package %s: %w", pkg.Name, err)
			}
		}
		for _, wanted := range pkg.Spec.Gitea.OAuthClients {
			values, err := oauthClient(ctx, env, store, pkg, wanted, stored)
			if err != nil {
				return fmt.Errorf("package %s: %w", pkg.Name, err)
			}
			maps.Copy(values, issuer)
			if err := deliver(ctx, env.Client, pkg, wanted.Secret, false, values); err != nil {
				return err
			}
		}
	}
	return argoAccounts(ctx, env.Client, p, stored, string(login.CACert))
}

// generateLogins gives each account the values that it lacks. Only one package can have an account of a name,
// so one that another package had before, as after a rename, brings its values along.
func generateLogins(values map[string][]byte, p *plan.Plan) {
	for _, pkg := range p.Packages {
		ensure := func(kind, name string, generate func() []byte) []byte {
			own := storedKey(pkg.Name, kind, name)
			for _, key := range slices.Sorted(maps.Keys(values)) {
				if values[own] == nil && strings.HasSuffix(key, storedKey("", kind, name)) {
					values[own] = values[key]
					delete(values, key)
				}
			}
			if values[own] == nil && generate != nil {
				values[own] = generate()
			}
			return values[own]
		}
		random := func() []byte { return []byte(credentials.Password()) }
		for _, user := range pkg.Spec.Gitea.Users {
			ensure(giteaPassword, user.Name, random)
		}
		for _, client := range pkg.Spec.Gitea.OAuthClients { // Gitea makes these up itself
			ensure(clientID, client.Name, nil)
			ensure(clientSecret, client.Name, nil)
		}
		for _, account := range pkg.Spec.ArgoCD.Accounts {
			password := ensure(argoPassword, account.Name, random)
			ensure(argoHash, account.Name, func() []byte { // it is salted, so a new one would be a change
				hash, _ := bcrypt.GenerateFromPassword(password, bcrypt.DefaultCost) // fails only past 72 bytes
				return hash
			})
		}
	}
}

func giteaUser(
	ctx context.Context, env *environment.Environment, pkg *plan.Package, user spec.Account, password string,
) error {
	err := env.Gitea.Do(ctx, func(client *gitea.Client) error { return client.EnsureUser(ctx, user.Name, password) })
	if err != nil {
		return err
	}
	// These are the only logins that a person types in, and so that `get secrets` shows.
	return deliver(ctx, env.Client, pkg, user.Secret, true, map[string]string{"username": user.Name, "password": password})
}

// oauthClient makes sure of a client, and returns its credentials once they are stored.
func oauthClient(
	ctx context.Context, env *environment.Environment, store *record.Store,
	pkg *plan.Package, wanted spec.OAuthClient, stored map[string][]byte,
) (map[string]string, error) {
	id, secret := storedKey(pkg.Name, clientID, wanted.Name), storedKey(pkg.Name, clientSecret, wanted.Name)
	login := gitea.OAuthCredentials{ID: string(stored[id]), Secret: string(stored[secret])}
	err := env.Gitea.Do(ctx, func(client *gitea.Client) (err error) {
		login, err = client.EnsureOAuthClient(ctx, wanted, login, clientIDs(stored))
		return err
	})
	if err != nil {
		return nil, err
	}
	_, err = store.UpdateGenerated(ctx, func(values map[string][]byte) {
		values[id], values[secret] = []byte(login.ID), []byte(login.Secret)
	})
	return map[string]string{"client-id": login.ID, "client-secret": login.Secret}, err
}

// clientIDs returns the IDs of the OAuth clients that any package has been given, which tell them from a user's own.
func clientIDs(stored map[string][]byte) (ids []string) {
	for key, value := range stored {
		if strings.Contains(key, "_"+clientID+"_") {
			ids = append(ids, string(value))
		}
	}
	return ids
}

// argoAccounts applies all packages' accounts under one field manager, so that those of a removed package go.
func argoAccounts(ctx context.Context, client *kube.Client, p *plan.Plan, stored map[string][]byte, ca string) error {
	capabilities, hashes := kube.Fields{}, map[string]string{}
	for _, pkg := range p.Packages {
		for _, account := range pkg.Spec.ArgoCD.Accounts {
			capabilities["accounts."+account.Name] = "login"
			hashes["accounts."+account.Name+".password"] = string(stored[storedKey(pkg.Name, argoHash, account.Name)])
			password := string(stored[storedKey(pkg.Name, argoPassword, account.Name)])
			values := map[string]string{"username": account.Name, "password": password, "ca.crt": ca}
			if err := deliver(ctx, client, pkg, account.Secret, false, values); err != nil {
				return err
			}
		}
	}
	for _, object := range []*unstructured.Unstructured{
		kube.Secret(core.ArgoCD, "argocd-secret", hashes),
		kube.Object("v1", "ConfigMap", core.ArgoCD, "argocd-cm", kube.Fields{"data": capabilities}),
	} {
		if len(hashes) == 0 { // an empty map would be a field of its own, and so a change
			delete(object.Object, "data")
		}
		if _, err := client.ApplyAs(ctx, kube.FieldManager+"-accounts", object); err != nil {
			return err
		}
	}
	return nil
}
