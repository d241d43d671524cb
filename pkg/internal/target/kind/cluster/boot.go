package cluster

import (
	"context"
	_ "embed"
	"fmt"
	"net/netip"

	"golang.org/x/sync/errgroup"
)

//go:embed boot.sh
var bootScript string

// installBoot takes boot.sh and its argument.
//
// The kernel tells a pod at most once a second that a Service has no endpoint. The rest of its requests time out,
// which costs each pod that starts before CoreDNS five seconds or more.
const installBoot = `
printf '%s' "$1" >/kind/idpbuilder-boot.sh
cat >/etc/systemd/system/idpbuilder-boot.service <<UNIT
[Unit]
Description=Start pods once Services answer
Before=kubelet.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=-/bin/sh -c 'echo 0 >/proc/sys/net/ipv4/icmp_ratemask'
ExecStart=/bin/bash /kind/idpbuilder-boot.sh $2
UNIT
mkdir -p /etc/systemd/system/multi-user.target.wants
ln -sf ../idpbuilder-boot.service /etc/systemd/system/multi-user.target.wants/
echo 0 >/proc/sys/net/ipv4/icmp_ratemask || true`

// OrderBoot has the nodes of a cluster start their pods in order, whoever starts the nodes.
func (e *Engine) OrderBoot(ctx context.Context, c *Config) error {
	services, _ := netip.ParsePrefix(c.Ranges()[0]) // Configure has checked it.
	api := "https://" + netip.AddrPortFrom(services.Masked().Addr().Next(), 443).String()
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range c.NodeNames() {
		group.Go(func() error {
			if _, err := e.run(ctx, "exec", node, "sh", "-ec", installBoot, "sh", bootScript, api); err != nil {
				return fmt.Errorf("setting up the boot of node %s: %w", node, err)
			}
			return nil
		})
	}
	return group.Wait()
}
