package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
)

const contextPrefix = "kind-"

func noCluster(name string) error {
	return fmt.Errorf("there is no cluster %s: `idpbuilder create` makes one, and `idpbuilder get clusters` lists them", name)
}

func clientOf(ctx context.Context, engine *cluster.Engine, name string) (*kube.Client, error) {
	config, err := engine.RESTConfig(ctx, name)
	if err != nil {
		return nil, err
	}
	return kube.NewClient(config)
}

// Delete deletes the named cluster, and reports whether there was one. It leaves alone one that is not ours, unless forced.
func Delete(ctx context.Context, name string, force bool, reporter progress.Reporter) (bool, error) {
	if err := settings.CheckName(name).Err(); err != nil {
		return false, err
	}
	engine, err := cluster.Connect(ctx, reporter.Debug)
	if err != nil {
		return false, err
	}
	ctx, turn := newTurn(ctx)
	defer turn.end()
	if err := turn.lock(ctx, name, reporter.Note); err != nil {
		return false, err
	}
	state, err := engine.Inspect(ctx, name)
	switch {
	case force:
	case err != nil:
		return false, fmt.Errorf("%w; --force deletes it all the same", err)
	case state == cluster.Foreign:
		return false, problem.New("this idpbuilder did not make the kind cluster %s: give --force to delete it all the same", name)
	}
	salvageImages(ctx, engine, name, state, reporter)
	return err != nil || state != cluster.Absent, engine.Delete(ctx, name)
}

// Locator says which cluster a command that only reads is about.
type Locator struct {
	// Name may be empty. That means the cluster of the current context if it is one of ours,
	// or else the default one, or else the only one.
	Name string
	// Kubeconfig, when set, is read in place of asking the container engine.
	Kubeconfig string
	// Context, when set, names a context of the kubeconfig in place of Name.
	Context string
}

// Platform is a running platform, opened for reading.
type Platform struct {
	Record record.Record
	// name is the cluster's, or its context's.
	name   string
	client *kube.Client
	config *rest.Config
}

// directory lists clusters, and gives access to one of them.
type directory struct {
	names   []string
	current string
	// contexts says that the names are those of contexts.
	contexts bool
	config   func(name string) (*rest.Config, error)
}

func (l Locator) directory(ctx context.Context) (directory, error) {
	if l.Context != "" {
		config, err := contextConfig(l.Kubeconfig, l.Context)
		return directory{names: []string{l.Context}, contexts: true, config: func(string) (*rest.Config, error) { return config, nil }}, err
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = l.Kubeconfig
	var d directory
	file, err := rules.Load()
	if err == nil {
		d.current = strings.TrimPrefix(file.CurrentContext, contextPrefix)
	}
	if l.Kubeconfig != "" {
		if err != nil {
			return d, problem.New("--kubeconfig: %v", err)
		}
		for context := range file.Contexts {
			if name, ok := strings.CutPrefix(context, contextPrefix); ok {
				d.names = append(d.names, name)
			}
		}
		slices.Sort(d.names)
		d.config = func(name string) (*rest.Config, error) {
			return clientcmd.NewNonInteractiveClientConfig(*file, contextPrefix+name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
		}
		return d, nil
	}
	engine, err := cluster.Connect(ctx, nil)
	if err != nil {
		return d, err
	}
	d.config = func(name string) (*rest.Config, error) {
		if state, err := engine.Inspect(ctx, name); err == nil && state != cluster.Running {
			return nil, fmt.Errorf("the cluster %s is %s: `idpbuilder create --name %[1]s` brings it up", name, state)
		}
		return engine.RESTConfig(ctx, name)
	}
	d.names, err = engine.List(ctx)
	return d, err
}

// Choose returns the name of the cluster that the locator means.
func (l Locator) Choose(ctx context.Context) (string, error) {
	d, err := l.directory(ctx)
	if err != nil {
		return "", err
	}
	return d.choose(l.Name)
}

func (d directory) choose(name string) (string, error) {
	standard := settings.Default().Name
	switch {
	case name != "":
	case slices.Contains(d.names, d.current):
		name = d.current
	case len(d.names) == 1:
		name = d.names[0]
	case len(d.names) > 1 && !slices.Contains(d.names, standard):
		return "", problem.New("there are several clusters (%s): choose one with --name", strings.Join(d.names, ", "))
	default:
		name = standard
	}
	if !slices.Contains(d.names, name) {
		return "", noCluster(name)
	}
	return name, nil
}

// Open opens the cluster that the locator means.
func (l Locator) Open(ctx context.Context) (*Platform, error) {
	d, err := l.directory(ctx)
	if err != nil {
		return nil, err
	}
	name, err := d.choose(l.Name)
	if err != nil {
		return nil, err
	}
	return d.open(ctx, name)
}

func (d directory) open(ctx context.Context, name string) (*Platform, error) {
	config, err := d.config(name)
	if err != nil {
		return nil, err
	}
	p := &Platform{name: name, config: config}
	if p.client, err = kube.NewClient(config); err != nil {
		return nil, err
	}
	if p.Record, err = record.NewStore(p.client).ReadRecord(ctx); err == nil && p.Record.Format == 0 {
		err = fmt.Errorf("the cluster %s has no platform yet: run `idpbuilder create --name %[1]s`", name)
		if d.contexts {
			err = noPlatform(name)
		}
	}
	return p, err
}
