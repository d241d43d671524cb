package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const (
	// ownerMount marks a node as ours. kind cannot label a container, and a mount is there from its creation.
	ownerMount = "/idpbuilder-owned"
	// The finished mark is written last, in the first control-plane node.
	finishedDir  = "/kind"
	finishedFile = "idpbuilder.json"
)

// errUnreadable means that a mark can be read only once its node runs.
var errUnreadable = errors.New("rootless nerdctl cannot read a stopped node")

// finished is the content of the finished mark.
type finished struct {
	Platform settings.Platform `json:"platform"`
	Node     settings.Node     `json:"node"`
	// IngressNode names the container that holds the ingress's ports.
	IngressNode string `json:"ingressNode"`
	// Snapshot is the ID of the one that the cluster was last restored from.
	Snapshot string `json:"snapshot,omitempty"`
	// These are two other files of a running node, which are read with the mark.
	trusts, adminConf string
}

// ownerMark returns the mount that marks a node as ours. Its content is never read, but its source has to exist
// whenever the node starts.
func ownerMark(system, program string) (v1alpha4.Mount, error) {
	// kind mounts this directory itself, so it is there wherever kind works.
	mount := v1alpha4.Mount{HostPath: "/lib/modules", ContainerPath: ownerMount, Readonly: true}
	if system != "windows" || program != "podman" {
		return mount, nil
	}
	// For Podman alone, kind would turn that path into C:\lib\modules. A directory of the cache might be cleaned away.
	dir, err := os.UserConfigDir()
	if err != nil {
		return mount, err
	}
	mount.HostPath = filepath.Join(dir, "idpbuilder", "mounted-by-nodes")
	return mount, os.MkdirAll(mount.HostPath, 0o755)
}

// writeMark writes the mark below a root, which is empty for the node's own.
func (e *Engine) writeMark(ctx context.Context, mark finished, root string) error {
	content, err := json.Marshal(mark)
	if err != nil {
		return err
	}
	// A kill may cut the input short, which the test of its length sees.
	const script = `cat >"$0.new"; [ "$(wc -c <"$0.new")" -eq "$1" ]; mv "$0.new" "$0"`
	_, err = e.runWithInput(ctx, content, "exec", "-i", controlPlane(mark.Platform.Name),
		"sh", "-ec", script, root+finishedDir+"/"+finishedFile, strconv.Itoa(len(content)))
	if err != nil {
		return fmt.Errorf("marking cluster %s as finished: %w", mark.Platform.Name, err)
	}
	return nil
}

// readMark returns the finished mark, or nil when it is certain that there is none.
func (e *Engine) readMark(ctx context.Context, name string, nodes []container) (*finished, error) {
	at := slices.IndexFunc(nodes, func(c container) bool { return c.Name == controlPlane(name) })
	if at < 0 {
		return nil, nil
	}
	var content string
	var err error
	switch node := nodes[at]; node.State.Status {
	case "removing", "dead":
		return nil, nil
	case "running":
		const script = `[ -e "$0" ] || exit 0; cat "$0" || exit; for file; do printf '\0'; cat "$file" || true; done`
		content, err = e.run(ctx, "exec", node.Name, "sh", "-c", script,
			finishedDir+"/"+finishedFile, trustsFile, "/etc/kubernetes/admin.conf")
	default:
		content, err = e.copyMark(ctx, node.Name)
	}
	if err != nil || content == "" {
		return nil, err
	}
	files := append(strings.Split(content, "\x00"), "", "")
	mark := &finished{trusts: files[1], adminConf: files[2]}
	if err := json.Unmarshal([]byte(files[0]), mark); err != nil {
		return nil, fmt.Errorf("reading %s/%s in its node: %w", finishedDir, finishedFile, err)
	}
	return mark, nil
}

// copyMark reads the mark of a node that is not running. It copies the directory,
// which every node has, so that a missing file is not confused with a failed copy.
func (e *Engine) copyMark(ctx context.Context, node string) (string, error) {
	dir, err := os.MkdirTemp("", "idpbuilder-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if _, err := e.run(ctx, "cp", node+":"+finishedDir, filepath.Join(dir, "copy")); err != nil {
		if strings.Contains(err.Error(), "stopped containers in rootless mode") {
			err = errUnreadable
		}
		return "", err
	}
	content, err := os.ReadFile(filepath.Join(dir, "copy", finishedFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(content), err
}
