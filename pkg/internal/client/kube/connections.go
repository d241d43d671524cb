package kube

import (
	"context"
	"net"
	"sync/atomic"
	"time"
)

// dialer counts the connections that it has made.
type dialer struct{ made atomic.Int64 }

func (d *dialer) dial(ctx context.Context, network, address string) (net.Conn, error) {
	defer d.made.Add(1)
	return (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext(ctx, network, address)
}

// Connections returns how many connections the client has tried to make so far.
func (c *Client) Connections() int64 { return c.dialer.made.Load() }

// StillConnected reports whether the API server answers over one of the client's first so many connections.
// If it does, it has run without a break since those were made.
func (c *Client) StillConnected(ctx context.Context, connections int64) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Second) // A connection to a node that has gone may only fall silent.
	defer cancel()
	return c.Connections() == connections &&
		c.Discovery().RESTClient().Get().AbsPath("/version").Do(ctx).Error() == nil &&
		c.Connections() == connections
}
