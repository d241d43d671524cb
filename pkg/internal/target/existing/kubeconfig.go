package existing

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

func contextFlag() problem.Place { return problem.Place{File: "--kube-context"} }

// Config returns the access that a context gives. An empty path stands for the user's usual kubeconfig.
func Config(path, name string) (*rest.Config, error) {
	config, err := readContext(path, name)
	if err != nil {
		var problems problem.List
		problems.Errorf(contextFlag(), "%v", err)
		return nil, problems
	}
	return config, nil
}

func readContext(path, name string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	file, err := rules.Load()
	if err != nil {
		return nil, err
	}
	if file.Contexts[name] == nil {
		known := slices.Collect(maps.Keys(file.Contexts))
		return nil, fmt.Errorf("your kubeconfig has no context %q%s", name, problem.Suggest(name, known))
	}
	return clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
}

// NoPlatform is the error of a command that needs a platform, and finds none in the cluster of a context.
func NoPlatform(context string) error {
	return fmt.Errorf("the cluster of the context %s has no platform: "+
		"`idpbuilder create --kube-context %[1]s` installs one", context)
}
