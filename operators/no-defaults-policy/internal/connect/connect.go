// Package connect finds a cluster by name, never by the current context.
package connect

import (
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Config returns the kubeconfig's entry for an idpbuilder cluster.
// With no name, it is the cluster that this pod runs in.
func Config(name string) (*rest.Config, error) {
	if name == "" {
		config, err := rest.InClusterConfig()
		if err != nil {
			return nil, fmt.Errorf("outside a pod, give the cluster's --name: %w", err)
		}
		return config, nil
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	kubeconfig, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	context := "kind-" + name
	if kubeconfig.Contexts[context] == nil {
		return nil, fmt.Errorf("the kubeconfig has no context %s: run `idpbuilder create --name %s`", context, name)
	}
	entry := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, context, &clientcmd.ConfigOverrides{}, rules)
	return entry.ClientConfig()
}
