package cluster

import (
	"context"
	"fmt"
)

// LoneNode returns the name of a cluster's only node, or nothing if it has several.
func (c *Config) LoneNode() string {
	if len(c.cluster.Nodes) > 1 {
		return ""
	}
	return controlPlane(c.cluster.Name)
}

// MakeVolume makes a directory on a node that any pod may write to, as kind's provisioner would, and returns its path.
func (e *Engine) MakeVolume(ctx context.Context, node, name string) (string, error) {
	dir := "/var/lib/idpbuilder-volumes/" + name
	if _, err := e.run(ctx, "exec", node, "install", "-d", "-m", "0777", dir); err != nil {
		return "", fmt.Errorf("making the volume %s on node %s: %w", name, node, err)
	}
	return dir, nil
}
