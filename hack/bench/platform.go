//go:build unix

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"
)

const (
	clusterName  = "idpbuilder-bench"
	smallPackage = "examples/hello"
)

// step is an entry of steps in what create -o json prints.
type step struct {
	Name    string
	Start   float64 `json:"startSeconds"`
	Seconds float64
}

// creation is one run of create, or of the baseline.
type creation struct {
	Steps   []step
	seconds float64
	// pulled is how many bytes the registry served meanwhile.
	pulled float64
}

// create times one run of idpbuilder create with a package.
func (b *bench) create(ctx context.Context, pkg string) (creation, error) {
	return b.timed(ctx, "create", "--port", b.port, "--core-only", "-p", pkg)
}

// timed times a command that ends on a verdict.
func (b *bench) timed(ctx context.Context, args ...string) (made creation, err error) {
	served, err := markLog(b.registryLog)
	if err != nil {
		return made, err
	}
	began := time.Now()
	out, err := b.output(ctx, slices.Concat([]string{b.binary}, args, []string{"--name", clusterName, "-o", "json"})...)
	made.seconds = time.Since(began).Seconds()
	if err != nil {
		return made, err
	}
	if made.pulled, err = served(); err != nil {
		return made, err
	}
	return made, json.Unmarshal(out, &made)
}

// withCluster deletes the cluster before and after use.
func (b *bench) withCluster(ctx context.Context, use func() error) (err error) {
	remove := []string{b.binary, "delete", clusterName, "--force"}
	if err := b.runAll(ctx, remove); err != nil { // one that a killed run has left
		return err
	}
	defer func() { err = errors.Join(err, b.runAll(context.WithoutCancel(ctx), remove)) }()
	return use()
}

// withPlatform makes a new platform, and deletes it after use.
func (b *bench) withPlatform(ctx context.Context, use func(creation) error) error {
	return b.withCluster(ctx, func() error {
		made, err := b.create(ctx, smallPackage)
		if err != nil {
			return err
		}
		log.Printf("create: %.1f s %v", made.seconds, made.Steps)
		return use(made)
	})
}

func (b *bench) measureUnchanged(ctx context.Context) error {
	for range b.saves {
		made, err := b.create(ctx, smallPackage)
		began := time.Now()
		if err := cmp.Or(err, b.runAll(ctx, []string{"kubectl", "get", "applications", "-n", "argocd"})); err != nil {
			return err
		}
		b.unchanged, b.listed = append(b.unchanged, made), append(b.listed, time.Since(began).Seconds())
	}
	log.Printf("unchanged: %.2f s; kubectl: %.2f s", valuesOf(b.unchanged, totalSeconds), b.listed)
	return nil
}

func application(name, repository, path string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: argocd}
spec:
  project: default
  source: {repoURL: %q, path: %q, targetRevision: HEAD}
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  syncPolicy: {automated: {selfHeal: true}}
`, name, repository, path)
}

func configMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {value: %q}\n", name, value)
}
