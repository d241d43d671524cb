package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	kind "sigs.k8s.io/kind/pkg/cluster"
)

// staleLock is the age at which a kubeconfig's lock is taken as abandoned. A writer holds it for milliseconds.
const staleLock = 5 * time.Second

// RESTConfig returns the administrator's access to the cluster, read from its node.
func (e *Engine) RESTConfig(ctx context.Context, name string) (*rest.Config, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var kubeconfig string
	err := e.withKind(ctx, nil, func(provider *kind.Provider) (err error) {
		kubeconfig, err = provider.KubeConfig(name, false)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig of cluster %s: %w", name, err)
	}
	return clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
}

// ExportKubeconfig writes the context kind-NAME to the user's kubeconfig, and makes it the current one.
func (e *Engine) ExportKubeconfig(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	// Another run may take the lock between our look and kind's.
	_, err := retry(ctx, func() (struct{}, error) {
		if err := releaseKubeconfig(ctx); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, e.withKind(ctx, nil, func(provider *kind.Provider) error {
			return provider.ExportKubeConfig(name, "", false)
		})
	})
	if err != nil {
		return fmt.Errorf("writing context kind-%s to your kubeconfig (KUBECONFIG chooses another file): %w", name, err)
	}
	return nil
}

// releaseKubeconfig waits until no kubeconfig is locked, and removes a lock that a killed process left.
func releaseKubeconfig(ctx context.Context) error {
	for _, path := range clientcmd.NewDefaultClientConfigLoadingRules().GetLoadingPrecedence() {
		lock := path + ".lock"
		for start := time.Now(); ; {
			info, err := os.Stat(lock)
			if err != nil {
				break
			}
			if max(time.Since(info.ModTime()), time.Since(start)) > staleLock {
				if err := os.Remove(lock); err != nil && !errors.Is(err, fs.ErrNotExist) {
					return fmt.Errorf("your kubeconfig has a stale lock; remove it and try again: %w", err)
				}
				break
			}
			if err := pause(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
