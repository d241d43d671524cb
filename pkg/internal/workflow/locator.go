package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/existing"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
)

const contextPrefix = "kind-"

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
	// Name is the cluster's, or its context's.
	Name   string
	Record record.Record
	client *kube.Client
	config *rest.Config
	// restarts has the start of each node that has lately been restarted. Only the container engine knows of them.
	restarts map[string]time.Time
}

// notRunning is the error for a cluster that the engine can still describe.
type notRunning struct {
	error
	found cluster.Description
}

func stopped(name string) error { return cluster.NotRunning(name, cluster.Stopped) }

func noPlatformYet(name string) error {
	return fmt.Errorf("the cluster %s has no platform yet: run `idpbuilder create --name %[1]s`", name)
}

// clusterList lists clusters, and gives access to one of them.
type clusterList struct {
	names   []string
	current string
	// contexts says that the names are those of contexts.
	contexts bool
	// connect fills in the access to the platform of a name.
	connect func(*Platform) error
}

func (l Locator) list(ctx context.Context) (clusterList, error) {
	if l.Context != "" {
		config, err := existing.Config(l.Kubeconfig, l.Context)
		only := func(p *Platform) error {
			p.config = config
			return nil
		}
		return clusterList{names: []string{l.Context}, contexts: true, connect: only}, err
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = l.Kubeconfig
	var list clusterList
	// Only a kubeconfig that was named must be readable. The usual one just gives the current context.
	file, err := rules.Load()
	if err == nil {
		list.current = strings.TrimPrefix(file.CurrentContext, contextPrefix)
	}
	if l.Kubeconfig != "" {
		if err != nil {
			return list, problem.New("--kubeconfig: %v", err)
		}
		for context := range file.Contexts {
			if name, ok := strings.CutPrefix(context, contextPrefix); ok {
				list.names = append(list.names, name)
			}
		}
		slices.Sort(list.names)
		list.connect = func(p *Platform) (err error) {
			overrides := &clientcmd.ConfigOverrides{CurrentContext: contextPrefix + p.Name}
			p.config, err = clientcmd.NewDefaultClientConfig(*file, overrides).ClientConfig()
			return err
		}
		return list, nil
	}
	engine, err := cluster.Connect(ctx, nil)
	if err != nil {
		return list, err
	}
	list.connect = func(p *Platform) error {
		found, err := engine.Inspect(ctx, p.Name)
		if err == nil && found.State != cluster.Running {
			return notRunning{cluster.NotRunning(p.Name, found.State), found}
		}
		p.restarts = found.Boots.Restarts(time.Now())
		if p.config = found.Access; p.config == nil {
			p.config, err = engine.RESTConfig(ctx, p.Name)
		}
		return err
	}
	list.names, err = engine.List(ctx)
	return list, err
}

// UnnamedCluster is the notice that a locator with no name has chosen a cluster.
func UnnamedCluster(chosen string) string { return "using the cluster " + chosen + " (none was named)" }

// Choose returns the name of the cluster that the locator means.
func (l Locator) Choose(ctx context.Context) (string, error) {
	list, err := l.list(ctx)
	if err != nil {
		return "", err
	}
	return list.choose(l.Name)
}

func (list clusterList) choose(name string) (string, error) {
	standard := settings.Default().Name
	switch {
	case name != "":
	case slices.Contains(list.names, list.current):
		name = list.current
	case len(list.names) == 1:
		name = list.names[0]
	case len(list.names) > 1 && !slices.Contains(list.names, standard):
		return "", problem.New("there are several clusters (%s): choose one with --name", strings.Join(list.names, ", "))
	default:
		name = standard
	}
	if !slices.Contains(list.names, name) {
		return "", kind.NoCluster(name)
	}
	return name, nil
}

// Open opens the cluster that the locator means.
func (l Locator) Open(ctx context.Context) (*Platform, error) {
	list, err := l.list(ctx)
	if err != nil {
		return nil, err
	}
	name, err := list.choose(l.Name)
	if err != nil {
		return nil, err
	}
	return list.open(ctx, name)
}

func (list clusterList) open(ctx context.Context, name string) (*Platform, error) {
	p := &Platform{Name: name}
	err := list.connect(p)
	if err != nil {
		return nil, err
	}
	if p.client, err = kube.NewClient(p.config); err != nil {
		return nil, err
	}
	if p.Record, err = record.NewStore(p.client).ReadRecord(ctx); err == nil && p.Record.Format == 0 {
		err = noPlatformYet(name)
		if list.contexts {
			err = existing.NoPlatform(name)
		}
	}
	return p, err
}
