package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"net/url"
	"strconv"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// trustsFile has, in the first control plane, the TrustDigest of what all nodes have been given.
const trustsFile = "/kind/idpbuilder-trusts"

// TrustDigest stands for all that TrustRegistry would write.
func TrustDigest(p settings.Platform, caPEM []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, trustArguments("", "", p), caPEM)))
}

// trustScript runs in a node. It reads the CA, and takes a root directory, the directory of registries, hostsScript,
// the ingress's node, and then pairs of a registry's name in an image and the host that serves it.
// containerd 1.7 ignores a hosts.toml with no host table.
//
// The engine writes /etc/hosts anew at each start of a node, whose address may have changed too. So a unit runs
// hostsScript at each boot, and again until the ingress's node can be found.
const trustScript = `
root=$1 dir=$1$2 script=$3 ingress=$4
shift 4
ca=$(cat)
units=$root/etc/systemd/system
mkdir -p "$dir" "$units/multi-user.target.wants"
for old in "$dir"/*/idpbuilder-ca.pem; do
  [ -e "$old" ] || continue
  old=${old%/*}
  case " $* " in *" ${old##*/} "*) ;; *) rm -r "$old" ;; esac
done
put() { printf '%s\n' "$2" >"$1.new" && mv "$1.new" "$1"; }
names=
while [ $# -gt 0 ]; do
  mkdir -p "$dir/$1"
  put "$dir/$1/idpbuilder-ca.pem" "$ca"
  put "$dir/$1/hosts.toml" "server = \"https://$2\"
ca = \"idpbuilder-ca.pem\"
[host.\"https://$2\"]
ca = \"idpbuilder-ca.pem\""
  case "$names " in *" $2 "*) ;; *)
    case $2 in localhost | \[*) ;; *[!0-9.]*) names="$names $2" ;; esac ;;
  esac
  shift 2
done
put "$root/kind/idpbuilder-hosts.sh" "$script"
command="/bin/sh -e $root/kind/idpbuilder-hosts.sh $root/etc/hosts $ingress$names"
put "$units/idpbuilder-hosts.service" "[Unit]
Description=Point the names of the platform's registry at its ingress
StartLimitIntervalSec=0
[Service]
ExecStart=$command
Restart=on-failure
RestartSec=2"
ln -sf ../idpbuilder-hosts.service "$units/multi-user.target.wants/"
$command
`

// hostsScript takes the hosts file, the ingress's node, and the names to point at it. The nodes find each other by
// name, as kubeadm needs. The file is a mount, so it is written in place.
const hostsScript = `
file=$1 ingress=$2 tag='# idpbuilder'
shift 2
address=$({ getent ahostsv4 "$ingress" || getent ahostsv6 "$ingress"; } | sed -n '1s/ .*//p')
[ -n "$address" ] || { echo "the node $ingress has no address: start it" >&2; exit 1; }
hosts=$(grep -v "$tag\$" "$file"; for name; do echo "$address $name $tag"; done)
[ "$hosts" = "$(cat "$file")" ] || printf '%s\n' "$hosts" >"$file"
`

// TrustRegistry lets the nodes pull from Gitea's registry by the platform's names, through the
// ingress and with TLS verified. That outlasts their restarts.
func (e *Engine) TrustRegistry(ctx context.Context, p settings.Platform, caPEM []byte) error {
	nodes, mark, err := e.runningCluster(ctx, p.Name)
	if err != nil {
		return err
	}
	note := func(digest string) error {
		_, err := e.run(ctx, "exec", controlPlane(p.Name), "sh", "-c", `printf %s "$1" >"$0"`, trustsFile, digest)
		return err
	}
	if mark.trusts != "" { // A run that is killed here leaves neither the old settings nor the new.
		if err := note(""); err != nil {
			return err
		}
	}
	if err := e.trust(ctx, nodes, mark.IngressNode, p, caPEM); err != nil {
		return err
	}
	return note(TrustDigest(p, caPEM))
}

// TrustRegistryAhead is TrustRegistry for nodes that CreateNodes has made, whose first pods may need it.
func (e *Engine) TrustRegistryAhead(
	ctx context.Context, c *Config, nodes []Node, p settings.Platform, caPEM []byte,
) error {
	return e.trust(ctx, nodes, c.mark.IngressNode, p, caPEM)
}

func (e *Engine) trust(ctx context.Context, nodes []Node, ingress string, p settings.Platform, caPEM []byte) error {
	for _, node := range nodes {
		args := append([]string{"exec", "-i", node.Name, "sh"}, trustArguments("", ingress, p)...)
		if _, err := e.runWithInput(ctx, caPEM, args...); err != nil {
			return fmt.Errorf("setting up Gitea's registry in node %s: %w", node.Name, err)
		}
	}
	return nil
}

func trustArguments(root, ingressNode string, p settings.Platform) []string {
	return append([]string{"-ec", trustScript, "sh", root, certsDir, hostsScript, ingressNode}, registries(p)...)
}

// registries returns pairs of a name that an image may give Gitea's registry, and the host that serves it on 443.
func registries(p settings.Platform) []string {
	ports := []string{strconv.Itoa(p.Port)}
	external, err := url.Parse(p.ExternalURL)
	if err == nil && external.Port() != "" && external.Port() != ports[0] {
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
