package existing

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/lock"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// Target is the cluster of a kubeconfig's context. It may be one that idpbuilder made, here or on another machine.
// Even then its nodes are out of reach.
type Target struct {
	context string
	client  *kube.Client
	// offered and lacking are what the survey found. It is made once for a series of runs.
	offered settings.Existing
	lacking problem.List
}

var (
	_ target.Machine = (*Target)(nil)
	_ target.Shared  = (*Target)(nil)
)

// Open returns the target for a context, and contacts nothing yet.
func Open(context string) (target.Target, error) {
	config, err := Config("", context)
	if err != nil {
		return nil, err
	}
	client, err := kube.NewClient(config)
	if err != nil {
		return nil, err
	}
	return &Target{context: context, client: client}, nil
}

// LockName implements target.Target.
func (t *Target) LockName() string { return lock.NameOfContext(t.context) }

// Client implements target.Shared.
func (t *Target) Client() *kube.Client { return t.client }

// Inspect takes the cluster to be running. If it is not, the first request says so.
func (t *Target) Inspect(context.Context) (target.Status, error) {
	return target.Status{State: target.Running, Client: t.client, NoPlatform: NoPlatform(t.context)}, nil
}

// Settings returns those of the record, with what the cluster offers today.
func (t *Target) Settings(ctx context.Context, recorded record.Record) (s target.Settings, err error) {
	if s = target.Recorded(recorded); recorded.Format == 0 {
		name, err := Name(ctx, t.client)
		if err != nil {
			return s, err
		}
		s = target.Defaults(name)
	} else if !s.Platform.Existing.On { // idpbuilder made it, so it has all that the platform needs.
		return s, nil
	}
	if !t.offered.On {
		offered, lacking, err := Survey(ctx, t.client)
		if err != nil {
			return s, err
		}
		t.offered, t.lacking = offered, lacking
	}
	s.Platform.Existing = t.offered
	return s, nil
}

// Network takes this machine's proxy only at the first run and at an upgrade: a cluster that several people reach
// must not take the proxy of each one's machine.
func (t *Target) Network(_ context.Context, intent target.Intent) (target.Network, error) {
	network, offered := target.RecordedProxy(intent), intent.After.Platform.Existing
	// Who reaches the ingress of another's cluster cannot be known.
	network.Exposed = offered.On || intent.Before.Platform.Exposed
	if intent.Recorded.Format == 0 || intent.Upgrade && offered.On {
		if named := network.ReadEnvironment(); named && network.Proxy.On() {
			network.Notes = []string{"Argo CD and Crossplane will use this machine's proxy: " +
				"to drop it, set HTTPS_PROXY and HTTP_PROXY to nothing and add --upgrade"}
		} else if network.Proxy.On() {
			network.Notes = []string{target.KeptProxyNote}
		}
	}
	if network.Proxy.On() && offered.ServiceRange != "" {
		network.Proxy.Cluster = strings.Split(offered.ServiceRange, ",")
	}
	return network, nil
}

// Architecture implements target.Machine.
func (t *Target) Architecture(ctx context.Context) (string, error) {
	nodes, err := t.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", fmt.Errorf("listing the cluster's nodes: %w", err)
	}
	architecture := ""
	for _, node := range nodes.Items {
		if architecture != "" && architecture != node.Status.NodeInfo.Architecture {
			return "", nil
		}
		architecture = node.Status.NodeInfo.Architecture
	}
	return architecture, nil
}

// Check refuses what cannot be done through a context, and what a cluster that is not ours would lose.
func (t *Target) Check(ctx context.Context, change target.Change) (problems problem.List, err error) {
	if change.Recreate {
		problems.Errorf(contextFlag(), "idpbuilder cannot make that cluster anew: "+
			"in place of --recreate, run `idpbuilder delete --kube-context %s` first", t.context)
		return problems, nil
	}
	before, after := change.Recorded.Credentials.Network, change.Credentials.Network
	if !maps.Equal(before.Mirrors, after.Mirrors) {
		problems.Errorf(contextFlag(),
			"--registry-mirror is a setting of the nodes, which a context does not reach: leave it out")
	}
	if !change.Before.Platform.Existing.On {
		if before.ExtraCA != after.ExtraCA {
			problems.Errorf(contextFlag(), "a change of --extra-ca must reach the nodes too: "+
				"make it with --name %s, on their machine", change.After.Platform.Name)
		}
		return append(problems, change.CheckImmutable()...), nil
	}
	if problems.Add(t.lacking); !reflect.DeepEqual(change.After.Node, change.Before.Node) {
		problems.Errorf(contextFlag(), "idpbuilder did not make that cluster's nodes: "+
			"leave out the flags that shape them, such as --workers, --kube-version, --kind-config and --extra-ports")
	}
	clashes, err := Clashes(ctx, t.client, change.Plan, change.Reference, change.Recorded.Record)
	return append(problems, clashes...), err
}

// Ensure has nothing to do.
func (t *Target) Ensure(
	ctx context.Context, _ target.Change, _ progress.Reporter, _ func(string),
) (target.Status, error) {
	return t.Inspect(ctx)
}

// Delete is for a cluster with no platform to uninstall. It never deletes the cluster: only what a first run has left
// that was killed before it wrote its record.
func (t *Target) Delete(ctx context.Context, _ bool, _ progress.Reporter) (bool, error) {
	store := record.NewStore(t.client)
	recorded, err := store.ReadRecord(ctx)
	if err != nil {
		return false, err
	}
	if recorded.Format > 0 {
		return false, problem.New("idpbuilder made the whole cluster of the context %s: "+
			"delete it with `idpbuilder delete %s`", t.context, recorded.Platform.Name)
	}
	return false, store.Discard(ctx)
}
