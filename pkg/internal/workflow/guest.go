package workflow

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/existing"
)

func contextFlag() problem.Place { return problem.Place{File: "--kube-context"} }

// contextConfig returns the access that a context of the user's kubeconfig gives. The path may be empty.
func contextConfig(path, name string) (*rest.Config, error) {
	var problems problem.List
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = path
	file, err := rules.Load()
	if err == nil && file.Contexts[name] == nil {
		err = fmt.Errorf("your kubeconfig has no context %q%s", name, problem.Suggest(name, slices.Collect(maps.Keys(file.Contexts))))
	}
	var config *rest.Config
	if err == nil {
		config, err = clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
	}
	if err != nil {
		problems.Errorf(contextFlag(), "%v", err)
	}
	return config, problems.Err()
}

func contextClient(name string) (*kube.Client, error) {
	config, err := contextConfig("", name)
	if err != nil {
		return nil, err
	}
	return kube.NewClient(config)
}

func noPlatform(context string) error {
	return fmt.Errorf("the cluster of the context %s has no platform: `idpbuilder create --kube-context %[1]s` installs one", context)
}

// inspectContext is inspect for a cluster that is reached through the kubeconfig, with no container engine.
func (b *builder) inspectContext(ctx context.Context, say func(string)) (base Settings, err error) {
	if b.client = b.warm.client; b.client == nil {
		if b.client, err = contextClient(b.Context); err != nil {
			return base, err
		}
	}
	if err := b.turn.lock(ctx, contextLock(b.Context), say); err != nil {
		return base, err
	}
	if base, err = b.recall(ctx, say); err != nil {
		return base, err
	}
	if b.state.Format == 0 && b.Existing {
		return base, noPlatform(b.Context)
	}
	if b.state.Format == 0 {
		if base.Platform.Name, err = existing.Name(ctx, b.client); err != nil {
			return base, err
		}
	}
	if b.warm.client == nil && (b.state.Format == 0 || base.Platform.Guest.On) {
		base.Platform.Guest, b.surveyed, err = existing.Survey(ctx, b.client)
	}
	return base, err
}

// checkContext refuses what cannot be done through a context, and what a cluster that is not ours would lose.
func (b *builder) checkContext(ctx context.Context, base Settings) error {
	if b.Recreate {
		b.in.problems.Errorf(contextFlag(), "idpbuilder cannot make that cluster anew: in place of --recreate, run `idpbuilder delete --kube-context %s` first", b.Context)
	}
	if !base.Platform.Guest.On {
		return nil
	}
	if b.in.problems.Add(b.surveyed); !reflect.DeepEqual(b.desired.Node, base.Node) {
		b.in.problems.Errorf(contextFlag(), "idpbuilder did not make that cluster's nodes: leave out the flags that shape them, "+
			"such as --workers, --kube-version, --kind-config and --extra-ports")
	}
	problems, err := existing.Clashes(ctx, b.client, b.plan, b.in.plan.Catalog.Reference, b.state.Record)
	b.in.problems.Add(problems)
	return err
}

// Removal is a request to take a platform off a cluster that idpbuilder did not make.
type Removal struct {
	Context string
	// Force leaves the Applications' resources behind, and so needs no working Argo CD.
	Force    bool
	Reporter progress.Reporter
}

// Execute removes what the cluster's record lists, and reports whether there was one.
func (r Removal) Execute(ctx context.Context) (bool, error) {
	client, err := contextClient(r.Context)
	if err != nil {
		return false, err
	}
	ctx, turn := newTurn(ctx)
	defer turn.end()
	if err := turn.lock(ctx, contextLock(r.Context), r.Reporter.Note); err != nil {
		return false, err
	}
	if err := turn.lease(ctx, client, r.Reporter.Note); err != nil {
		return false, err
	}
	store := record.NewStore(client)
	found, err := store.ReadRecord(ctx)
	if err != nil {
		return false, err
	} else if found.Format == 0 {
		return false, store.Discard(ctx)
	} else if !found.Platform.Guest.On {
		return false, problem.New("idpbuilder made the whole cluster of the context %s: delete it with `idpbuilder delete %s`", r.Context, found.Platform.Name)
	}
	err = deploy.Uninstall(ctx, deploy.Job{Client: client, Store: store, Record: found, Reporter: r.Reporter, Began: time.Now(), Grace: time.Minute}, r.Force)
	return true, turn.explain(err)
}
