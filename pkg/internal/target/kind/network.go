package kind

import (
	"cmp"
	"context"
	"net"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
)

// Network takes the proxy from where kind does: from the environment, or else from Docker's own configuration.
func (t *Target) Network(ctx context.Context, intent target.Intent) (target.Network, error) {
	network := target.RecordedProxy(intent)
	fromDocker := t.readDockerProxy(ctx, &network)
	if named := network.ReadEnvironment(); !named && !fromDocker && network.Proxy.On() {
		network.Notes = []string{target.KeptProxyNote}
	}
	made := t.running.made
	if intent.New {
		made = intent.After
	}
	config, err := cluster.Configure(made.Platform, made.Node)
	if err != nil { // Check reports it for a new cluster. One that runs keeps what has been recorded.
		network.Exposed = intent.Before.Platform.Exposed
		return network, nil
	}
	if network.Exposed = config.Exposed(); network.Proxy.On() {
		network.Proxy.Cluster = config.Ranges()
	}
	return network, nil
}

// readDockerProxy reports whether Docker's configuration names the nodes' proxy.
func (t *Target) readDockerProxy(ctx context.Context, network *target.Network) bool {
	var environment target.Network
	if environment.ReadEnvironment() {
		return false
	}
	file, variables := t.engine.ConfiguredProxy(ctx)
	if variables == nil {
		return false
	}
	// Even a proxy that is refused leaves one that is empty, which takes kind's away from the nodes.
	proxy, problems := settings.ReadProxy(cmp.Or(network.Proxy, &settings.Proxy{}), func(name string) (string, bool) {
		value, set := variables[name]
		return value, set
	})
	for _, p := range problems {
		network.Problems.Warnf(problem.Place{File: file}, "proxies: %s", p)
	}
	network.Proxy = proxy
	return true
}

// Connect does only what no earlier run has done.
func (t *Target) Connect(ctx context.Context, change target.Change) error {
	var group errgroup.Group
	if !t.kubeconfigWritten && !change.Unlisted {
		group.Go(func() error {
			var err error
			if !cluster.IsCurrentContext(t.name, t.running.access) {
				err = t.engine.ExportKubeconfig(ctx, t.name)
			}
			t.kubeconfigWritten = err == nil
			return err
		})
	}
	if wanted := cluster.TrustDigest(change.After.Platform, change.Credentials.CACert); t.running.trusts != wanted {
		group.Go(func() error {
			err := t.engine.TrustRegistry(ctx, change.After.Platform, change.Credentials.CACert)
			if err == nil {
				t.running.trusts = wanted
			}
			return err
		})
	}
	return group.Wait()
}

// IngressAddress implements target.Local.
func (t *Target) IngressAddress(s target.Settings) string {
	host := s.Node.ListenAddress
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(s.Platform.Port))
}
