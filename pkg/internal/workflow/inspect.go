package workflow

import (
	"context"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
)

// inspect finds the cluster, and returns the settings that hold until flags change them.
func (b *builder) inspect(ctx context.Context, say func(string)) (base Settings, err error) {
	if base = defaults(b.Name); settings.CheckName(b.Name) != nil { // which settle reports
		return base, nil
	}
	if b.Context != "" {
		return b.inspectContext(ctx, say)
	}
	if b.engine = b.warm.engine; b.engine == nil {
		if b.engine, err = cluster.Connect(ctx, b.Reporter.Debug); err != nil {
			return base, err
		}
	}
	if err := b.turn.lock(ctx, b.Name, say); err != nil {
		return base, err
	}
	if b.warm.client != nil {
		b.found, b.client = cluster.Running, b.warm.client
		return b.recall(ctx, say)
	}
	var restarts map[string]time.Time
	if b.found, restarts, err = b.engine.InspectRestarts(ctx, b.Name); b.Recreate && ctx.Err() == nil {
		if err != nil { // whatever is there gets deleted
			b.found = cluster.Foreign
		}
		return base, nil
	} else if err != nil {
		return base, err
	}
	switch {
	case b.found == cluster.Foreign:
		return base, problem.New("a kind cluster called %s exists, and this idpbuilder did not make it: "+
			"choose another --name, or give --recreate to delete it and start again", b.Name)
	case b.found != cluster.Running && b.found != cluster.Stopped && b.Existing:
		return base, noCluster(b.Name)
	case b.found == cluster.Stopped:
		if err := b.in.problems.Err(); err != nil && !b.in.onlyDistrust() {
			return base, err
		}
		say("starting the cluster's stopped node")
		if err := b.engine.Start(ctx, b.Name); err != nil {
			return base, err
		}
	case b.found != cluster.Running:
		return base, nil
	}
	b.restarts = restarts
	config, err := b.engine.AwaitAPI(ctx, b.Name)
	if err != nil {
		return base, err
	}
	if b.client, err = kube.NewClient(config); err != nil {
		return base, err
	}
	return b.recall(ctx, say)
}

// recall takes the cluster's Lease, and reads what the cluster remembers.
func (b *builder) recall(ctx context.Context, say func(string)) (base Settings, err error) {
	if err := b.turn.lease(ctx, b.client, say); err != nil {
		return base, err
	}
	b.store, b.Running = record.NewStore(b.client), true
	if b.state, err = b.store.Read(ctx); err != nil {
		return base, err
	}
	if b.state.Format == 0 && b.engine == nil {
		base = defaults(settings.Default().Name)
		b.state.Node = base.Node
		return base, nil
	} else if b.state.Format == 0 { // the run that made it was killed before it wrote the record
		base.Platform, base.Node, err = b.engine.Settings(ctx, b.Name)
		b.state.Node = record.Fingerprint(base.Node)
		return base, err
	}
	return Settings{b.state.Platform, b.state.Node, b.state.Selection}, nil
}
