package workflow

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cluster is one row of `get clusters`, in the shape that CNOE's scripts read.
type Cluster struct {
	Name       string
	URLKubeAPI string `json:"URLKubeApi"`
	// KubePort is the API server's port inside the cluster.
	KubePort     int
	TLSCheck     bool `json:"TlsCheck"`
	ExternalPort int
	Nodes        []Node
	// Status is stopped, half-built or unreachable. A cluster that runs has none, and so exactly CNOE's fields.
	Status string `json:",omitempty"`
}

// Node is one node of a Cluster.
type Node struct {
	Name, InternalIP, ExternalIP string
	Capacity                     struct {
		// Memory is in GiB.
		Memory float64
		Pods   int64
		CPU    int64 `json:"Cpu"`
	}
	// Allocated is the sum of its pods' requests.
	Allocated struct {
		CPU    string `json:"Cpu"`
		Memory string
	}
}

// Clusters describes our clusters. One that cannot be read has only its name, and warn is told why.
func (l Locator) Clusters(ctx context.Context, warn func(string)) ([]Cluster, error) {
	list, err := l.list(ctx)
	if err != nil {
		return nil, err
	}
	if l.Name != "" {
		if _, err := list.choose(l.Name); err != nil {
			return nil, err
		}
		list.names = []string{l.Name}
	}
	clusters := []Cluster{}
	for _, name := range list.names {
		row := Cluster{Name: name, Nodes: []Node{}}
		p, err := list.open(ctx, name)
		if err == nil {
			err = p.describe(ctx, &row)
		}
		if idle, ok := errors.AsType[notRunning](err); ok {
			row.Status, row.ExternalPort = idle.found.State.String(), idle.found.Platform.Port
		} else if err != nil {
			row.Status = "unreachable"
			warn(err.Error())
		}
		clusters = append(clusters, row)
	}
	return clusters, nil
}

func (p *Platform) describe(ctx context.Context, row *Cluster) error {
	row.URLKubeAPI, row.TLSCheck, row.ExternalPort = p.config.Host, !p.config.Insecure, p.Record.Platform.Port
	api, err := p.client.CoreV1().Services("default").Get(ctx, "kubernetes", metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the cluster %s: %w", row.Name, err)
	}
	row.KubePort = api.Spec.Ports[0].TargetPort.IntValue()
	nodes, err := p.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing the nodes of %s: %w", row.Name, err)
	}
	unfinished := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	pods, err := p.client.CoreV1().Pods("").List(ctx, unfinished)
	if err != nil {
		return fmt.Errorf("listing the pods of %s: %w", row.Name, err)
	}
	for _, node := range nodes.Items {
		row.Nodes = append(row.Nodes, nodeOf(node, pods.Items))
	}
	return nil
}

func nodeOf(from corev1.Node, pods []corev1.Pod) Node {
	node := Node{Name: from.Name}
	for _, address := range from.Status.Addresses {
		switch address.Type {
		case corev1.NodeInternalIP:
			node.InternalIP = address.Address
		case corev1.NodeExternalIP:
			node.ExternalIP = address.Address
		}
	}
	capacity := from.Status.Capacity
	node.Capacity.Memory = float64(capacity.Memory().Value()) / (1 << 30)
	node.Capacity.Pods, node.Capacity.CPU = capacity.Pods().Value(), capacity.Cpu().Value()
	var cpu, memory resource.Quantity
	for _, pod := range pods {
		for _, container := range pod.Spec.Containers {
			if pod.Spec.NodeName == from.Name {
				cpu.Add(*container.Resources.Requests.Cpu())
				memory.Add(*container.Resources.Requests.Memory())
			}
		}
	}
	node.Allocated.CPU, node.Allocated.Memory = cpu.String(), memory.String()
	return node
}
