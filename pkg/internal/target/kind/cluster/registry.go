package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// trustScript runs in a node. It reads the CA, and takes the directory of registries, the hosts file, the
// ingress node's address, and then pairs of a registry's name in an image and the host that serves it.
// containerd 1.7 ignores a hosts.toml with no host table. /etc/hosts is a mount, so it is written in place.
const trustScript = `
dir=$1 file=$2 address=$3 tag='# idpbuilder'
shift 3
ca=$(cat)
mkdir -p "$dir"
for old in "$dir"/*/idpbuilder-ca.pem; do
  [ -e "$old" ] || continue
  old=${old%/*}
  case " $* " in *" ${old##*/} "*) ;; *) rm -r "$old" ;; esac
done
put() { printf '%s\n' "$2" >"$1.new" && mv "$1.new" "$1"; }
hosts=$(grep -v "$tag\$" "$file")
while [ $# -gt 0 ]; do
  mkdir -p "$dir/$1"
  put "$dir/$1/idpbuilder-ca.pem" "$ca"
  put "$dir/$1/hosts.toml" "server = \"https://$2\"
ca = \"idpbuilder-ca.pem\"
[host.\"https://$2\"]
ca = \"idpbuilder-ca.pem\""
  case $hosts in *" $2 $tag"*) ;; *)
    case $2 in localhost | \[*) ;; *[!0-9.]*) hosts="$hosts
$address $2 $tag" ;; esac ;;
  esac
  shift 2
done
[ "$hosts" = "$(cat "$file")" ] || printf '%s\n' "$hosts" >"$file"
`

// TrustRegistry lets the nodes pull from Gitea's registry by the platform's names, through the
// ingress and with TLS verified. Call it on every run: a node that restarts loses its /etc/hosts.
func (e *Engine) TrustRegistry(ctx context.Context, p settings.Platform, caPEM []byte) error {
	nodes, mark, err := e.finishedCluster(ctx, p.Name)
	if err != nil {
		return err
	}
	address := ""
	for _, node := range nodes {
		if node.Name != mark.IngressNode {
			continue
		}
		networks := node.NetworkSettings.Networks
		for _, name := range append([]string{"kind"}, slices.Sorted(maps.Keys(networks))...) {
			address = cmp.Or(address, networks[name].IPAddress, networks[name].GlobalIPv6Address)
		}
	}
	if address == "" {
		return fmt.Errorf("node %s has no address: start it, or make the cluster anew with --recreate", mark.IngressNode)
	}
	for _, node := range nodes {
		if !node.ours() { // the load balancer of several control planes
			continue
		}
		args := append([]string{"exec", "-i", node.Name, "sh", "-ec", trustScript, "sh", certsDir, "/etc/hosts", address}, registries(p)...)
		if _, err := e.runWithInput(ctx, caPEM, args...); err != nil {
			return fmt.Errorf("setting up Gitea's registry in node %s: %w", node.Name, err)
		}
	}
	return nil
}

// registries returns pairs of a name that an image may give Gitea's registry, and the host that serves it on port 443.
func registries(p settings.Platform) []string {
	ports := []string{strconv.Itoa(p.Port)}
	if external, err := url.Parse(p.ExternalURL); err == nil && external.Port() != "" && external.Port() != ports[0] {
		ports = append(ports, external.Port())
	}
	var pairs []string
	for _, host := range credentials.Hosts(p) {
		if ip := net.ParseIP(host); ip != nil && ip.To4() == nil {
			host = "[" + host + "]"
		} else if ip == nil && !p.PathRouting {
			host = "gitea." + host
		}
		pairs = append(pairs, host, host)
		for _, port := range ports {
			pairs = append(pairs, host+":"+port, host)
		}
	}
	return pairs
}
