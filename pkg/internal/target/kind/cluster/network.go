package cluster

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const (
	// networkDir holds, in a node, the files that networkScript last put into effect.
	networkDir = "/kind/network"
	mirrorTag  = "# idpbuilder's mirror"
)

// networkScript reads a tar of networkFiles, and takes a root directory, networkDir, certsDir and mirrorTag.
// containerd reads a registry's settings for each pull, but its environment and authorities only at its start.
// Pods outlive its restart.
const networkScript = `
root=$1 dir=$1$2 certs=$1$3 tag=$4
new=$dir.new
rm -rf "$new"
mkdir -p "$new/mirrors" "$new/daemon" "$dir/daemon" "$certs"
chmod 700 "$new"
tar -x -f - -C "$new"
for file in "$certs"/*/hosts.toml; do
  if [ -f "$file" ] && [ "$(head -n 1 "$file")" = "$tag" ]; then rm "$file"; fi
done
for file in "$new"/mirrors/*; do
  [ -f "$file" ] || continue
  registry=${file##*/}
  if [ -e "$certs/$registry/hosts.toml" ] || ! grep -q "config_path *=.*$3" "$root/etc/containerd/config.toml"; then
    echo "--kind-config has its own settings for $registry: put the mirror there, and give --registry-mirror=" >&2
    exit 1
  fi
  mkdir -p "$certs/$registry"
  cp "$file" "$certs/$registry/hosts.toml"
done
if ! diff -r "$dir/daemon" "$new/daemon" >/dev/null; then
  touch "$dir/daemon/unfinished"
  authorities=$root/usr/local/share/ca-certificates/idpbuilder unit=$root/etc/systemd/system/containerd.service.d
  rm -rf "$authorities"
  mkdir -p "$authorities" "$unit"
  find "$new/daemon" -name '*.crt' -exec cp {} "$authorities" \;
  update-ca-certificates --fresh >/dev/null
  [ ! -e "$new/daemon/proxy" ] || install -m 600 "$new/daemon/proxy" "$root/kind/proxy"
  printf '[Service]\nEnvironmentFile=-/kind/proxy\n' >"$unit/idpbuilder.conf"
  systemctl daemon-reload
  systemctl restart containerd
fi
rm -rf "$dir"
mv "$new" "$dir"
`

// ConfigureNetwork gives containerd, in each node of a cluster, the proxy, the authorities and the mirrors.
func (e *Engine) ConfigureNetwork(ctx context.Context, name string, n settings.Network) error {
	nodes, err := e.containers(ctx, name)
	if err != nil {
		return err
	}
	if n.Proxy != nil {
		proxy := *n.Proxy
		proxy.Cluster, n.Proxy = slices.Concat(proxy.Cluster, neighbours(nodes)), &proxy
	}
	files, err := networkArchive(n)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range e.nodesAmong(nodes) {
		group.Go(func() error {
			_, err := e.runWithInput(ctx, files, "exec", "-i", node.Name,
				"sh", "-ec", networkScript, "sh", "", networkDir, certsDir, mirrorTag)
			if err != nil {
				return fmt.Errorf("setting up the proxy, authorities and mirrors in node %s: %w", node.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// neighbours returns the containers' names and subnets, which kind too keeps from the proxy.
// A local registry may be there.
func neighbours(nodes []container) []string {
	var direct []string
	for _, node := range nodes {
		direct = append(direct, node.Name)
		for _, network := range node.NetworkSettings.Networks {
			for address, bits := range map[string]int{
				network.IPAddress:         network.IPPrefixLen,
				network.GlobalIPv6Address: network.GlobalIPv6PrefixLen,
			} {
				if ip, err := netip.ParseAddr(address); err == nil && bits > 0 {
					direct = append(direct, netip.PrefixFrom(ip, bits).Masked().String())
				}
			}
		}
	}
	slices.Sort(direct)
	return slices.Compact(direct)
}

func networkFiles(n settings.Network) map[string]string {
	files := map[string]string{}
	if n.Proxy != nil { // Empty values override those that the node was made with. Both systemd and sh read this form.
		variables := n.Proxy.Variables()
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			files["daemon/proxy"] += name + "='" + variables[name] + "'\n"
		}
	}
	// update-ca-certificates wants one to a file.
	for i, certificate := range strings.SplitAfter(n.ExtraCA, "-----END CERTIFICATE-----\n") {
		if certificate != "" {
			files[fmt.Sprintf("daemon/idpbuilder-%d.crt", i)] = certificate
		}
	}
	for registry, mirror := range n.Mirrors {
		// With no server named, containerd falls back to the registry itself.
		files["mirrors/"+registry] = fmt.Sprintf(
			"%s\n[host.%q]\ncapabilities = [\"pull\", \"resolve\"]\noverride_path = true\n",
			mirrorTag, mirror.Server+"/v2"+mirror.Prefix)
	}
	return files
}

func networkArchive(n settings.Network) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for name, content := range networkFiles(n) {
		if err := writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write([]byte(content)); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

// Ranges returns the addresses of the cluster's Services and pods.
func (c *Config) Ranges() []string {
	return strings.Split(c.cluster.Networking.ServiceSubnet+","+c.cluster.Networking.PodSubnet, ",")
}
