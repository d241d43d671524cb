package deploy

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Connection keeps the watches of a cluster, and the way to its Gitea, from one successful run to the next.
// Its zero value is ready for use, by one run at a time.
type Connection struct {
	client   *kube.Client
	life     context.Context
	end      context.CancelCauseFunc
	observer *observe.Observer
	gitea    *giteaSession
	// provided has the spec of each package whose Secrets and accounts have been made.
	provided map[string]any
}

// Close ends the watches. A later run starts them again.
func (c *Connection) Close() {
	if c.end != nil {
		c.end(nil)
	}
	*c = Connection{}
}

// hold ties the connection to a run until release is called: if the run's context ends before, so does the connection.
func (c *Connection) hold(ctx context.Context, client *kube.Client) (release func() bool) {
	if c.client != client || c.life.Err() != nil {
		c.Close()
		c.life, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
		c.client, c.gitea = client, newGiteaSession(c.life, client)
	}
	end := c.end
	return context.AfterFunc(ctx, func() { end(context.Cause(ctx)) })
}

func (c *Connection) observe() (_ *observe.Observer, err error) {
	if c.observer == nil {
		c.observer, err = observe.Start(c.life, c.client)
	}
	return c.observer, err
}

func (c *Connection) followArgoCD() error {
	if c.observer.Sets.Indexer != nil {
		return nil
	}
	return c.observer.FollowArgoCD(c.life)
}
