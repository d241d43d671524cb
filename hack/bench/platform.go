//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"strings"
	"time"
)

const (
	clusterName  = "idpbuilder-bench"
	smallPackage = "examples/hello"
	// The row scale compares packages with these numbers of Applications.
	fewApplications, manyApplications = 5, 50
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
func (b *bench) create(ctx context.Context, pkg string) (made creation, err error) {
	served, err := markLog(b.registryLog)
	if err != nil {
		return made, err
	}
	began := time.Now()
	out, err := b.output(ctx, b.binary, "create",
		"--name", clusterName, "--port", b.port, "--core-only", "-p", pkg, "-o", "json")
	made.seconds = time.Since(began).Seconds()
	if err != nil {
		return made, err
	}
	if made.pulled, err = served(); err != nil {
		return made, err
	}
	return made, json.Unmarshal(out, &made)
}

// withPlatform makes a new platform, and deletes it after use.
func (b *bench) withPlatform(ctx context.Context, use func(creation) error) (err error) {
	remove := []string{b.binary, "delete", clusterName, "--force"}
	if err := b.runAll(ctx, remove); err != nil { // one that a killed run has left
		return err
	}
	defer func() { err = errors.Join(err, b.runAll(context.WithoutCancel(ctx), remove)) }()
	made, err := b.create(ctx, smallPackage)
	if err != nil {
		return err
	}
	log.Printf("create: %.1f s %v", made.seconds, made.Steps)
	return use(made)
}

func (b *bench) measureUnchanged(ctx context.Context) error {
	for range b.saves {
		made, err := b.create(ctx, smallPackage)
		if err != nil {
			return err
		}
		b.unchanged = append(b.unchanged, made)
	}
	log.Printf("unchanged: %.2f s", valuesOf(b.unchanged, totalSeconds))
	return nil
}

func (b *bench) measureScale(ctx context.Context) error {
	small, err := b.deployApplications(ctx, fewApplications)
	if err != nil {
		return err
	}
	large, err := b.deployApplications(ctx, manyApplications)
	if err != nil {
		return err
	}
	log.Printf("%d Applications: %.1f s; %d: %.1f s", fewApplications, small, manyApplications, large)
	b.few, b.many = append(b.few, small), append(b.many, large)
	return nil
}

// deployApplications adds a package of new Applications, each with its own directory, and times the package step.
func (b *bench) deployApplications(ctx context.Context, count int) (float64, error) {
	pkg, files := fmt.Sprint("scale", count), map[string]string{}
	for i := range count {
		name := fmt.Sprint(pkg, "-", i)
		files[pkg+"/"+name+".yaml"] = application(name, "cnoe://"+name)
		files[pkg+"/"+name+"/value.yaml"] = configMap(name, "0")
	}
	if err := b.write(files); err != nil {
		return 0, err
	}
	made, err := b.create(ctx, filepath.Join(b.dir, pkg))
	if err != nil {
		return 0, err
	}
	return span(made.Steps, "application "+pkg+"-", count)
}

// span returns the time from the first start to the last end of the steps with a prefix.
// There must be count of them, so that a renamed step does not pass for a fast one.
func span(steps []step, prefix string, count int) (float64, error) {
	first, last, found := math.Inf(1), 0.0, 0
	for _, s := range steps {
		if strings.HasPrefix(s.Name, prefix) {
			first, last, found = min(first, s.Start), max(last, s.Start+s.Seconds), found+1
		}
	}
	if found != count {
		return 0, fmt.Errorf("create reported %d steps named %s*, not %d", found, prefix, count)
	}
	return last - first, nil
}

func application(name, repository string) string {
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: argocd}
spec:
  project: default
  source: {repoURL: %q, path: ., targetRevision: HEAD}
  destination: {server: "https://kubernetes.default.svc", namespace: default}
  syncPolicy: {automated: {selfHeal: true}}
`, name, repository)
}

func configMap(name, value string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {value: %q}\n", name, value)
}
