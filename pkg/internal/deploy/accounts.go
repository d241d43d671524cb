package deploy

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"strings"

	"golang.org/x/crypto/bcrypt"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// storedKey names an account's value among the generated ones. No Secret's name has capitals, so none collides.
func storedKey(pkg *plan.Package, kind, name string) string {
	return fmt.Sprintf("%s_%s_%.8x", pkg.Name, kind, sha256.Sum256([]byte(name)))
}

// accounts makes what the packages ask for in Gitea and Argo CD, and delivers the results in Secrets.
func (r *run) accounts(ctx context.Context) error {
	stored, err := r.Store.UpdateSecret(ctx, generatedSecret, func(values map[string][]byte) {
		for _, pkg := range r.Plan.Packages {
			for kind, accounts := range map[string][]spec.Account{"User": pkg.Spec.Gitea.Users, "Account": pkg.Spec.ArgoCD.Accounts} {
				for _, account := range accounts {
					if key := storedKey(pkg, kind, account.Name); values[key] == nil {
						values[key] = []byte(credentials.Password())
					}
				}
			}
		}
	})
	if err != nil {
		return err
	}
	// A team may have another package's user, so all users come first.
	for _, step := range []func(context.Context, *plan.Package, map[string][]byte) error{r.giteaUsers, r.giteaOrganizations, r.oauthClients} {
		for _, pkg := range r.Plan.Packages {
			if err := step(ctx, pkg, stored); err != nil {
				return fmt.Errorf("package %s: %w", pkg.Name, err)
			}
		}
	}
	return r.argoAccounts(ctx, stored)
}

func (r *run) giteaUsers(ctx context.Context, pkg *plan.Package, stored map[string][]byte) error {
	for _, user := range pkg.Spec.Gitea.Users {
		password := string(stored[storedKey(pkg, "User", user.Name)])
		if r.Plan.Platform.DevPassword {
			password = r.Credentials.GiteaPassword
		}
		if err := r.gitea.with(ctx, func(client *gitea.Client) error { return client.EnsureUser(ctx, user.Name, password) }); err != nil {
			return err
		}
		// These are the only ones that a person types in.
		shown := map[string]string{ShownLabel: "true"}
		if err := r.deliver(ctx, pkg, user.Secret, shown, map[string]string{"username": user.Name, "password": password}); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) giteaOrganizations(ctx context.Context, pkg *plan.Package, _ map[string][]byte) error {
	for _, organization := range pkg.Spec.Gitea.Organizations {
		if err := r.gitea.with(ctx, func(client *gitea.Client) error { return client.EnsureOrganization(ctx, organization) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) oauthClients(ctx context.Context, pkg *plan.Package, stored map[string][]byte) error {
	for _, wanted := range pkg.Spec.Gitea.OAuthClients {
		id, secret := storedKey(pkg, "ClientID", wanted.Name), storedKey(pkg, "ClientSecret", wanted.Name)
		login := gitea.OAuthCredentials{ID: string(stored[id]), Secret: string(stored[secret])}
		if err := r.gitea.with(ctx, func(client *gitea.Client) (err error) {
			login, err = client.EnsureOAuthClient(ctx, wanted, login, clientIDs(stored))
			return err
		}); err != nil {
			return err
		}
		if _, err := r.Store.UpdateSecret(ctx, generatedSecret, func(values map[string][]byte) {
			values[id], values[secret] = []byte(login.ID), []byte(login.Secret)
		}); err != nil {
			return err
		}
		if err := r.deliver(ctx, pkg, wanted.Secret, nil, map[string]string{"client-id": login.ID, "client-secret": login.Secret,
			"issuer": r.Plan.Platform.URL(core.Gitea), "ca.crt": string(r.Credentials.CACert)}); err != nil {
			return err
		}
	}
	return nil
}

// argoAccounts applies all packages' accounts under one field manager, so that those of a removed package go.
func (r *run) argoAccounts(ctx context.Context, stored map[string][]byte) error {
	capabilities, hashes := fields{}, fields{}
	for _, pkg := range r.Plan.Packages {
		for _, account := range pkg.Spec.ArgoCD.Accounts {
			password, key := stored[storedKey(pkg, "Account", account.Name)], storedKey(pkg, "Hash", account.Name)
			hash := stored[key]
			if hash == nil { // it is salted, so a new one would be a change
				var err error
				if hash, err = bcrypt.GenerateFromPassword(password, bcrypt.DefaultCost); err != nil {
					return err
				}
				if _, err := r.Store.UpdateSecret(ctx, generatedSecret, func(values map[string][]byte) { values[key] = hash }); err != nil {
					return err
				}
			}
			capabilities["accounts."+account.Name] = "login"
			hashes["accounts."+account.Name+".password"] = base64.StdEncoding.EncodeToString(hash)
			if err := r.deliver(ctx, pkg, account.Secret, nil,
				map[string]string{"username": account.Name, "password": string(password), "ca.crt": string(r.Credentials.CACert)}); err != nil {
				return err
			}
		}
	}
	apply := func(kind, name string, data fields) error {
		body := fields{}
		if len(data) > 0 {
			body["data"] = data
		}
		_, err := r.Client.ApplyAs(ctx, kube.FieldManager+"-accounts", kube.Object("v1", kind, core.ArgoCD, name, body))
		return err
	}
	if err := apply("Secret", "argocd-secret", hashes); err != nil {
		return err
	}
	return apply("ConfigMap", "argocd-cm", capabilities)
}

func (r *run) deliver(ctx context.Context, pkg *plan.Package, to spec.Delivery, extra, values map[string]string) error {
	data, labels := fields{}, map[string]string{plan.PackageNameLabel: pkg.Name}
	for key, value := range values {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	maps.Copy(labels, extra)
	maps.Copy(labels, to.Labels)
	for _, namespace := range to.Namespaces {
		if err := r.applySecret(ctx, namespace, to.Name, labels, data); err != nil {
			return err
		}
	}
	return nil
}

// removeAccounts takes away what a package had in Gitea, besides its published repositories.
func (r *run) removeAccounts(ctx context.Context, old record.Obsolete) error {
	if len(old.Gitea) == 0 {
		return nil
	}
	stored, err := r.Store.UpdateSecret(ctx, generatedSecret, func(map[string][]byte) {})
	if err != nil {
		return err
	}
	for _, ref := range old.Gitea {
		if err := r.gitea.with(ctx, func(client *gitea.Client) error {
			note, err := client.Remove(ctx, ref, clientIDs(stored), old.Volumes)
			if err == nil && note != "" {
				r.Reporter.Note(note)
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// clientIDs returns the IDs of the OAuth clients that any package has been given.
func clientIDs(stored map[string][]byte) (ids []string) {
	for key, value := range stored {
		if strings.Contains(key, "_ClientID_") {
			ids = append(ids, string(value))
		}
	}
	return ids
}

// markTeams puts our mark on the teams that a release without marks made.
func (r *run) markTeams(ctx context.Context) error {
	if len(r.Record.UnmarkedTeams) == 0 {
		return nil
	}
	err := r.gitea.with(ctx, func(client *gitea.Client) error { return client.MarkTeams(ctx, r.Record.UnmarkedTeams) })
	if err != nil {
		return err
	}
	r.Record.UnmarkedTeams = []gitea.Ref{}
	return r.Store.WriteRecord(ctx, r.Record)
}
