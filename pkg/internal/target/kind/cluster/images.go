package cluster

import (
	"context"
	"io"
	"strings"
	"time"
)

const (
	// keepLayersPatch undoes kind's default, under which a pulled image cannot be exported. That default also keeps
	// containerd 2.1 and later from pulling through the transfer service, which fails with the snapshotters that kind
	// picks in place of overlayfs. Any number of downloads but 3 has the same effect.
	keepLayersPatch = `[plugins."io.containerd.grpc.v1.cri"]
  max_concurrent_downloads = 6
[plugins."io.containerd.grpc.v1.cri".containerd]
  discard_unpacked_layers = false`
	blobsDir = "/var/lib/containerd/io.containerd.content.v1.content/blobs"
	// transferTimeout bounds the copying of one image.
	transferTimeout = 30 * time.Minute
	// nodeShell starts each script that handles images. kind's entrypoint chooses the snapshotter. An archive
	// holds one platform of an index, and only when that is named does ctr look for no other, such as 386 on amd64.
	nodeShell = `export CONTAINERD_NAMESPACE=k8s.io
export CONTAINERD_SNAPSHOTTER="$(sed -n 's/^ *snapshotter *= *"\(.*\)"/\1/p' /etc/containerd/config.toml | head -n 1)"
platform=linux/$(uname -m)
`
)

// Node is a container that runs a kubelet.
type Node struct {
	Name   string
	engine *Engine
}

// Node returns the node of this name, which is its name in Kubernetes too.
func (e *Engine) Node(name string) Node { return Node{name, e} }

// Nodes returns the nodes of a cluster of ours, which may be still in the making.
func (e *Engine) Nodes(ctx context.Context, name string) ([]Node, error) {
	containers, err := e.containers(ctx, name)
	return e.nodesAmong(containers), err
}

// RunningNodes is Nodes for a cluster that must be finished and running.
func (e *Engine) RunningNodes(ctx context.Context, name string) ([]Node, error) {
	nodes, _, err := e.runningCluster(ctx, name)
	return nodes, err
}

// nodesAmong leaves out the load balancer of several control planes.
func (e *Engine) nodesAmong(containers []container) (nodes []Node) {
	for _, c := range containers {
		if c.ours() {
			nodes = append(nodes, e.Node(c.Name))
		}
	}
	return nodes
}

func (n Node) shell(ctx context.Context, in io.Reader, out io.Writer, script string, args ...string) error {
	command := []string{"exec", "-i", n.Name, "sh", "-ec", nodeShell + script, "sh"}
	return n.engine.stream(ctx, in, out, append(command, args...)...)
}

// Images returns the names of the images that the node has.
func (n Node) Images(ctx context.Context) ([]string, error) {
	var out strings.Builder
	err := n.shell(ctx, nil, &out, `ctr images list --quiet`)
	return strings.Fields(out.String()), err
}

// Pull pulls an image as the kubelet would, but with no credentials.
func (n Node) Pull(ctx context.Context, name string) error {
	return n.shell(ctx, nil, nil, `crictl pull "$1"`, name)
}

// Export writes the image of this name, REPOSITORY@DIGEST, as an OCI archive.
func (n Node) Export(ctx context.Context, pinned string, archive io.Writer) error {
	// A pull passes over a layer that another image has unpacked, even from a blob that was compressed differently.
	// The kernel takes a blob that is read a second time to be in use, so it is told that none is needed in memory.
	return n.shell(ctx, nil, archive, `
if ctr images check "name==\"$1\"" | grep -q ' incomplete '; then
  if [ -e /kind/proxy ]; then set -a; . /kind/proxy; fi
  ctr content fetch --hosts-dir "$2" --platform "$platform" "$1" >/dev/null
fi
ctr images export --local --skip-manifest-json --platform "$platform" - "$1"
find "$3" -type f -size +1M -exec dd if={} iflag=nocache count=0 status=none \; || true`, pinned, certsDir, blobsDir)
}

// Import reads what Export wrote, and gives the image a second name. The kubelet then pulls nothing,
// and containerd unpacks the image for its first container, unless Unpack has done so.
func (n Node) Import(ctx context.Context, pinned, name string, archive io.Reader) error {
	return n.shell(ctx, archive, nil, `
ctr images import --local --no-unpack --platform "$platform" -
[ "$1" = "$2" ] || ctr images tag --force "$1" "$2"`, pinned, name)
}

// UnpackOwn unpacks the API server's image, which came with the node. The kubelet would unpack the control plane's side
// by side, and so each layer that they share several times.
func (n Node) UnpackOwn(ctx context.Context) error {
	return n.shell(ctx, nil, nil, `
ctr images list | sed -n 's|^[^ ]*/kube-apiserver[^ ]*  *[^ ]*  *\(sha256:[^ ]*\) .*|\1|p' | head -n 1 |
  xargs -r ctr snapshots unpack`)
}

// Unpack unpacks the imported image with this digest.
func (n Node) Unpack(ctx context.Context, digest string) error {
	return n.shell(ctx, nil, nil, `ctr snapshots unpack "$1"`, digest)
}
