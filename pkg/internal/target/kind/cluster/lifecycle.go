package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kind "sigs.k8s.io/kind/pkg/cluster"
)

const sshPort = 32222

// Create makes the cluster, and tells say of each step. It neither waits for the nodes to be ready nor touches
// the user's kubeconfig. It calls prepare once the nodes' containerd has its settings, just before kubeadm runs.
//
// kind has no hook there, and cannot go on with a cluster that it has stopped short of kubeadm. But it announces the
// step, and waits for its logger. That moment is worth having: containerd must know the proxy and the mirrors before
// it pulls, and cached images are imported during the seconds in which kubeadm mostly waits.
// Should kind reword the step, prepare is called at the end, and only that time is lost.
func (e *Engine) Create(ctx context.Context, c *Config, say func(string), prepare func() error) error {
	prepare = sync.OnceValue(prepare)
	status := func(step string) {
		if say(step); step == "Starting control-plane" {
			e.shrinkHeaps(ctx, c)
			_ = prepare() // The call below returns its error.
		}
	}
	if err := e.provision(ctx, c, status, true); err != nil {
		return err
	}
	if err := e.writeMark(ctx, c.mark, ""); err != nil {
		return err
	}
	return prepare()
}

// CreateNodes makes a cluster's nodes with no Kubernetes in them. It is half-built until Swap.
func (e *Engine) CreateNodes(ctx context.Context, c *Config, say func(string)) error {
	return e.provision(ctx, c, say, false)
}

func (e *Engine) provision(ctx context.Context, c *Config, status func(string), kubernetes bool) error {
	name := c.mark.Platform.Name
	ssh, err := e.canPublishSSH(ctx, c)
	if err != nil {
		return err
	}
	err = e.create(ctx, c, ssh, kubernetes, status)
	if err != nil && ctx.Err() == nil {
		// The orphan of a killed run may have made its node since we looked, or another cluster taken the SSH port.
		lostSSH := ssh && strings.Contains(err.Error(), ":"+strconv.Itoa(sshPort))
		lostName := strings.Contains(err.Error(), "already exist") || strings.Contains(err.Error(), "is already in use")
		if (lostSSH || lostName) && e.clearHalfBuilt(ctx, name) {
			err = e.create(ctx, c, ssh && !lostSSH, kubernetes, status)
		}
	}
	if err != nil {
		return fmt.Errorf("creating cluster %s: %w%s", name, err, advice(err))
	}
	return nil
}

func (e *Engine) create(ctx context.Context, c *Config, ssh, kubernetes bool, status func(string)) error {
	config := c.cluster.DeepCopy()
	owned, err := ownerMark(runtime.GOOS, e.program)
	if err != nil {
		return err
	}
	for i := range config.Nodes {
		config.Nodes[i].ExtraMounts = append(config.Nodes[i].ExtraMounts, owned)
	}
	if ssh {
		node := &config.Nodes[c.ingress]
		node.ExtraPortMappings = append(node.ExtraPortMappings, c.sshMapping())
	}
	// kind insists on writing a kubeconfig.
	dir, err := os.MkdirTemp("", "idpbuilder-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return e.withKind(ctx, status, func(provider *kind.Provider) error {
		return provider.Create(config.Name, kind.CreateWithStopBeforeSettingUpKubernetes(!kubernetes),
			kind.CreateWithV1Alpha4Config(config), kind.CreateWithKubeconfigPath(filepath.Join(dir, "kubeconfig")))
	})
}

func (c *Config) sshMapping() v1alpha4.PortMapping { return c.mapping(sshPort, sshPort) }

// canPublishSSH reports whether Gitea's SSH port is free.
// A stopped cluster keeps its claim, or it could not start again.
func (e *Engine) canPublishSSH(ctx context.Context, c *Config) (bool, error) {
	if slices.ContainsFunc(c.ports(), func(m v1alpha4.PortMapping) bool { return m.HostPort == sshPort }) {
		return false, nil
	}
	nodes, err := e.containers(ctx, "")
	if err != nil {
		return false, err
	}
	claimed := slices.ContainsFunc(nodes, func(node container) bool { return node.publishes(sshPort) })
	return !claimed && !inUse(ctx, c.sshMapping()), nil
}

// clearHalfBuilt reports whether the name is free, once a half-built cluster is removed.
func (e *Engine) clearHalfBuilt(ctx context.Context, name string) bool {
	state, _, _, err := e.inspect(ctx, name)
	return err == nil && (state == Absent || state == HalfBuilt && e.removeNodes(ctx, name) == nil)
}

func advice(err error) string {
	switch text := err.Error(); {
	case strings.Contains(text, "failed to pull image"):
		return "\n\nCheck your network, and that --kube-version is a tag of kindest/node."
	case strings.Contains(text, "could not find a log line"), strings.Contains(text, "too many open files"):
		return "\n\nLow inotify limits are a common cause: see https://kind.sigs.k8s.io/docs/user/known-issues/"
	case strings.Contains(text, "port is already allocated"), strings.Contains(text, "address already in use"):
		return "\n\nStop what has that port. If it is another cluster, `idpbuilder get clusters` shows which."
	}
	return ""
}

// Delete removes the named cluster, whoever made it, and its entry in the kubeconfig.
// One that is absent is no error.
func (e *Engine) Delete(ctx context.Context, name string) error {
	if name == "" {
		return errors.New("deleting a cluster: no name was given") // kind would take its own default.
	}
	if err := releaseKubeconfig(ctx); err != nil {
		return err
	}
	remove := func(provider *kind.Provider) error { return provider.Delete(name, "") }
	if e.withKind(ctx, nil, remove) == nil {
		return nil
	}
	// Either the kubeconfig is at fault, or a killed run's orphan was at work on a node.
	if err := e.removeNodes(ctx, name); err != nil {
		return fmt.Errorf("deleting cluster %s: %w", name, err)
	}
	if err := e.withKind(ctx, nil, remove); err != nil {
		return fmt.Errorf(
			"cluster %s is deleted, but its context kind-%s could not be taken out of your kubeconfig: %w", name, name, err)
	}
	return nil
}

func (e *Engine) removeNodes(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for {
		nodes, err := e.containers(ctx, name)
		if err != nil || len(nodes) == 0 {
			return err
		}
		args := []string{"rm", "--force", "--volumes"}
		for _, node := range nodes {
			args = append(args, node.Name)
		}
		if _, err := e.run(ctx, args...); err == nil || pause(ctx) != nil {
			return err
		}
	}
}
