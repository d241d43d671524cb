package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// readTimeout bounds a command that only reads.
const readTimeout = time.Minute

// clusterFlags choose a command's cluster: --kube-context or --name, or else the name in the file of flags.
type clusterFlags struct {
	flags *pflag.FlagSet
	// Locator has no Name only for a command that may guess.
	workflow.Locator
	configPath string
	// configCopy, when set, is read in place of the file of flags.
	configCopy string
	// unnamed says why the cluster is the one that it is, if nothing names it.
	unnamed string
	// config is the file of flags, once it has been read.
	config config
}

// addClusterFlags is for a command that changes a platform, and so falls back on the default name.
func addClusterFlags(flags *pflag.FlagSet) *clusterFlags {
	f := &clusterFlags{flags: flags}
	flags.StringVar(&f.Name, "name", settings.Default().Name, "the cluster's name, in place of that in "+configName)
	flags.StringVar(&f.configPath, "config", "",
		"a `file` of flags (default: the nearest "+configName+" in this repository; --config= for none)")
	return f
}

// addGuessingFlags is for a command that can do no harm on another cluster than the user had in mind.
func addGuessingFlags(flags *pflag.FlagSet) *clusterFlags {
	f := addClusterFlags(flags)
	name := flags.Lookup("name")
	f.Name, name.DefValue = "", ""
	name.Usage += " (default: the current context's, or localdev, or the only one)"
	return f
}

func addReadingFlags(flags *pflag.FlagSet) *clusterFlags {
	f := addGuessingFlags(flags)
	f.addContext()
	flags.StringVar(&f.Kubeconfig, "kubeconfig", "", "find the cluster in this `file`, without the container engine")
	return f
}

func (f *clusterFlags) addContext() {
	f.flags.Var(contextName{&f.Context}, "kube-context",
		"use the existing cluster of this kubeconfig context, in place of a kind cluster")
}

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

// checkOneCluster refuses a command line that names a cluster in both ways.
func checkOneCluster(flags *pflag.FlagSet) error {
	if flags.Changed("kube-context") && isTyped(flags, "name") {
		return errors.New("both --name and --kube-context are given: name one cluster")
	}
	return nil
}

// choose settles the cluster of a command that takes nothing else from the file of flags, and says which it is.
// A file with any fault is refused: a misspelt key may be the name.
func (f *clusterFlags) choose(console *console) error {
	if f.Context == "" && !isTyped(f.flags, "name") {
		problems := f.readConfig("name")
		if _, fromFile := f.config.place("name"); fromFile {
			problems.Add(settings.CheckName(f.Name))
		}
		if err := f.config.blame(problems.Err()); err != nil {
			return err
		}
	}
	if f.Name+f.Context != "" {
		console.note(f.notice())
	}
	return nil
}

// chooseWith is choose for a command that takes the cluster's name as an argument too.
func (f *clusterFlags) chooseWith(console *console, args []string) error {
	if len(args) == 1 {
		if err := f.setName(args[0]); err != nil {
			return err
		}
	}
	return f.choose(console)
}

// defaultTo makes a snapshot's cluster the one that is meant if none is named.
func (f *clusterFlags) defaultTo(from *workflow.Snapshot) {
	if !isTyped(f.flags, "name") {
		f.Name, f.unnamed = from.Cluster(), "the snapshot's"
	}
}

// open chooses the cluster, and opens it for reading.
func (f *clusterFlags) open(ctx context.Context, console *console) (*workflow.Platform, error) {
	if err := f.choose(console); err != nil {
		return nil, err
	}
	return f.openChosen(ctx, console)
}

func (f *clusterFlags) openChosen(ctx context.Context, console *console) (*workflow.Platform, error) {
	platform, err := f.Open(ctx)
	if err != nil {
		return nil, err
	} else if f.Name+f.Context == "" {
		console.note(workflow.UnnamedCluster(platform.Name))
	}
	return platform, nil
}

// readConfig gives the file's values to those of the named flags that the command has.
func (f *clusterFlags) readConfig(names ...string) (problems problem.List) {
	path := f.configPath
	if !f.flags.Changed("config") {
		path = findConfig()
	}
	if path == "" {
		return nil
	}
	f.config, problems = readConfig(path, cmp.Or(f.configCopy, path))
	return append(problems, f.config.apply(f.flags, names)...)
}

// notice says which cluster is used and why, and which file of flags.
func (f *clusterFlags) notice() string {
	reason := cmp.Or(f.unnamed, "the default")
	if at, fromFile := f.config.place("name"); fromFile {
		return fmt.Sprintf("using the cluster %s (named in %s)", f.Name, at)
	} else if f.Context != "" {
		reason = "--kube-context"
	} else if isTyped(f.flags, "name") {
		reason = "as typed"
	}
	text := fmt.Sprintf("using the cluster %s (%s)", cmp.Or(f.Context, f.Name), reason)
	if f.config.path != "" {
		text += ", and the flags in " + f.config.path
	}
	return text
}

// commandLine returns an idpbuilder command for the user to run on the same cluster.
func (f *clusterFlags) commandLine(command string) string {
	switch {
	case f.Context != "":
		command += " --kube-context " + f.Context
	case f.Name != settings.Default().Name || f.flags.Changed("name"):
		command += " --name " + f.Name
	}
	return "idpbuilder " + command
}
