package cli

import (
	"errors"

	"github.com/spf13/pflag"
)

// contextName is --kube-context. It refuses an empty value, as an unset shell variable gives,
// which would turn the command on the local cluster.
type contextName struct{ name *string }

func (c contextName) String() string { return *c.name }
func (c contextName) Type() string   { return "name" }

func (c contextName) Set(value string) error {
	if value == "" {
		return errors.New("name a context of your kubeconfig")
	}
	*c.name = value
	return nil
}

func addContext(flags *pflag.FlagSet, name *string) {
	flags.Var(contextName{name}, "kube-context", "use the existing cluster of this kubeconfig context, in place of a kind cluster")
}

// checkOneCluster refuses a command line that names a cluster in both ways.
func checkOneCluster(flags *pflag.FlagSet) error {
	if flags.Changed("kube-context") && (flags.Changed("name") || flags.Changed("build-name")) {
		return errors.New("both --name and --kube-context are given: name one cluster")
	}
	return nil
}
