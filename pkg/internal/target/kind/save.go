package kind

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/snapshot"
)

// Save implements target.Snapshotter.
func (t *Target) Save(
	ctx context.Context, path, binary string, state *record.State, reporter progress.Reporter, say func(string),
) error {
	manifest, err := t.describe(ctx, state)
	if err != nil {
		return err
	}
	manifest.Binary = binary
	nodes, err := t.engine.Nodes(ctx, t.name)
	if err != nil {
		return err
	}
	t.salvageImages(ctx, reporter)
	return snapshot.Write(path, func(w *snapshot.Writer) (_ snapshot.Manifest, err error) {
		if err := w.Add(snapshot.RecordFile, state.Encode); err != nil {
			return manifest, err
		}
		if manifest.Nodes, err = addLoadedImages(ctx, w, nodes, say); err != nil {
			return manifest, err
		}
		say("copying the state, while the pods are paused")
		return manifest, cluster.Frozen(ctx, nodes, func() error {
			for i, node := range nodes {
				if err := w.Add(manifest.Nodes[i].State, func(out io.Writer) error { return node.Pack(ctx, out) }); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// describe returns a manifest for the running cluster, with no files yet.
func (t *Target) describe(ctx context.Context, state *record.State) (m snapshot.Manifest, _ error) {
	m.Created, m.Platform, m.Node = time.Now().UTC().Truncate(time.Second), t.running.made.Platform, t.running.made.Node
	config, err := cluster.Configure(m.Platform, m.Node)
	if err != nil {
		return m, err
	}
	if err := config.CheckSnapshots(); err != nil {
		return m, err
	}
	if m.Architecture, err = t.Architecture(ctx); err != nil {
		return m, err
	}
	// kubeadm has made all of its certificates together with the administrator's.
	certificates, err := cert.ParseCertsPEM(t.running.access.CertData)
	if err != nil {
		return m, fmt.Errorf("reading the administrator's certificate of %s: %w", t.name, err)
	}
	m.Expires = certificates[0].NotAfter
	for _, pkg := range state.Packages {
		m.Packages = append(m.Packages, pkg.Name)
	}
	pods, err := t.running.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return m, fmt.Errorf("listing the pods of %s: %w", t.name, err)
	}
	for _, pod := range pods.Items {
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			if name, err := imagecache.FullName(container.Image); err == nil && !slices.Contains(m.Images, name) {
				m.Images = append(m.Images, name)
			}
		}
	}
	return m, nil
}

// addLoadedImages adds each once, however many nodes have it.
func addLoadedImages(
	ctx context.Context, w *snapshot.Writer, nodes []cluster.Node, say func(string),
) (parts []snapshot.Node, _ error) {
	files := map[[2]string]string{}
	for _, node := range nodes {
		loaded, err := node.LoadedImages(ctx)
		if err != nil {
			return nil, err
		}
		part := snapshot.Node{Name: node.Name, State: "nodes/" + node.Name + ".tar"}
		for _, name := range slices.Sorted(maps.Keys(loaded)) {
			key := [2]string{name, loaded[name]}
			if files[key] == "" {
				say("copying the image " + name)
				files[key] = fmt.Sprintf("images/%d.tar", len(files))
				if err := w.Add(files[key], func(out io.Writer) error { return node.Export(ctx, name, out) }); err != nil {
					return nil, fmt.Errorf("copying the image %s: %w", name, err)
				}
			}
			part.Loaded = append(part.Loaded, snapshot.Image{Name: name, ID: loaded[name], File: files[key]})
		}
		parts = append(parts, part)
	}
	return parts, nil
}
