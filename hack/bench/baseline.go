//go:build unix

package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

//go:embed baseline.yaml
var baselineManifests string

// stockArgoCD returns Argo CD's install.yaml without Dex and notifications, which the platform does not run either.
func stockArgoCD(install string) string {
	unused := regexp.MustCompile(`(?m)^  name: argocd-(dex|notifications)-`)
	return strings.Join(slices.DeleteFunc(strings.Split(install, "\n---\n"), unused.MatchString), "\n---\n")
}

// firstMatch returns the first group of a pattern in a file.
func firstMatch(name, pattern string) (string, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	match := regexp.MustCompile(pattern).FindSubmatch(text)
	if match == nil {
		return "", fmt.Errorf("%s has nothing like %s", name, pattern)
	}
	return string(match[1]), nil
}

// writeBaseline writes the baseline's files, with the images that the platform runs.
func (b *bench) writeBaseline() error {
	install, err := os.ReadFile(filepath.Join(b.argoCD, "manifests", "install.yaml"))
	gitea, giteaErr := firstMatch("pkg/internal/plan/core/manifests/gitea.yaml", `image: (\S+)`)
	traefik, traefikErr := firstMatch("pkg/internal/plan/core/manifests/nginx.yaml", `image: (\S+)`)
	version, versionErr := firstMatch("pkg/internal/model/settings/node.go", `KubeVersion: +"(\S+?)"`)
	if err := errors.Join(err, giteaErr, traefikErr, versionErr); err != nil {
		return err
	}
	const kindConfig = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nnodes:\n  - image: kindest/node:%s\n"
	return b.write(map[string]string{
		"kind.yaml":   fmt.Sprintf(kindConfig, version),
		"argocd.yaml": stockArgoCD(string(install)),
		"others.yaml": strings.NewReplacer("GITEA_IMAGE", gitea, "TRAEFIK_IMAGE", traefik).Replace(baselineManifests),
	})
}

// measureBaseline brings up the same components with kind and kubectl.
func (b *bench) measureBaseline(ctx context.Context) (err error) {
	if err := b.writeBaseline(); err != nil {
		return err
	}
	remove := []string{"kind", "delete", "cluster", "--name", clusterName}
	defer func() { err = errors.Join(err, b.runAll(context.WithoutCancel(ctx), remove)) }()
	const ready = "--for=jsonpath={.status.readyReplicas}=1" // a StatefulSet has no condition to wait for
	var made creation
	for _, stage := range []struct {
		name     string
		commands [][]string
	}{
		{"kind create cluster", [][]string{
			{"kind", "create", "cluster", "--name", clusterName, "--config", filepath.Join(b.dir, "kind.yaml")},
		}},
		{"kubectl apply", [][]string{
			{"kubectl", "apply", "--server-side", "-f", filepath.Join(b.dir, "others.yaml")},
			{"kubectl", "apply", "--server-side", "-n", "argocd", "-f", filepath.Join(b.dir, "argocd.yaml")},
		}},
		{"kubectl wait", [][]string{
			{"kubectl", "wait", "--timeout=10m", "--for=condition=Available", "deployments", "--all", "--all-namespaces"},
			{"kubectl", "wait", "--timeout=10m", ready, "statefulsets", "--all", "-n", "argocd"},
		}},
	} {
		began := time.Now()
		if err := b.runAll(ctx, stage.commands...); err != nil {
			return err
		}
		took := time.Since(began).Round(time.Millisecond).Seconds()
		made.Steps = append(made.Steps, step{Name: stage.name, Start: made.seconds, Seconds: took})
		made.seconds += took
	}
	log.Printf("baseline: %.1f s", made.seconds)
	b.baselines = append(b.baselines, made)
	return nil
}
