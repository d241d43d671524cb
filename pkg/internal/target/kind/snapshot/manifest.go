// Package snapshot is the file that holds a cluster's state, and the directory that keeps such files by name.
// docs/snapshots.md describes the format, which every later release must be able to read.
package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// Format is the newest format that this binary reads, and the one that it writes.
const Format = 1

const (
	manifestFile = "snapshot.json"
	// RecordFile holds what the cluster remembered, so that a run can be planned before anything is restored.
	RecordFile = "record.json"
	// maxManifest leaves room for the largest kind configuration, and thousands of images.
	maxManifest = 4 << 20
)

// Manifest says what a snapshot holds.
type Manifest struct {
	Format int `json:"format"`
	// Binary is the version of the idpbuilder that wrote it.
	Binary  string    `json:"binary"`
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Expires is when the certificates of the cluster's control plane run out.
	Expires      time.Time `json:"expires"`
	Architecture string    `json:"architecture"`
	// Platform and Node are what the cluster was made with, which decides its nodes and their ports.
	Platform settings.Platform `json:"platform"`
	Node     settings.Node     `json:"node"`
	Packages []string          `json:"packages"`
	Nodes    []Node            `json:"nodes"`
	// Images are those that the pods ran. The file does not hold them.
	Images []string `json:"images"`
	// Files has the SHA-256 of every other file in the archive.
	Files map[string]string `json:"files"`
}

// Node is one node's part of a snapshot.
type Node struct {
	Name string `json:"name"`
	// State names the tar of its files.
	State string `json:"state"`
	// Loaded are its images that came from no registry.
	Loaded []Image `json:"loaded,omitempty"`
}

// Image is one that a snapshot holds.
type Image struct {
	Name string `json:"name"`
	ID   string `json:"id"`
	// File names its OCI archive.
	File string `json:"file"`
}

// Cluster is the name of the cluster that it was taken of.
func (m Manifest) Cluster() string { return m.Platform.Name }

// NodeNames returns the names of its nodes, sorted.
func (m Manifest) NodeNames() (names []string) {
	for _, node := range m.Nodes {
		names = append(names, node.Name)
	}
	slices.Sort(names)
	return names
}

// check refuses a manifest that no release has written.
func (m Manifest) check() error {
	if err := append(m.Platform.Check(), m.Node.Check()...).Err(); err != nil {
		return err
	}
	needed := []string{RecordFile}
	for _, node := range m.Nodes {
		needed = append(needed, node.State)
		for _, image := range node.Loaded {
			needed = append(needed, image.File)
		}
	}
	for _, name := range needed {
		if m.Files[name] == "" {
			return fmt.Errorf("%q has no checksum", name)
		}
	}
	if len(m.Nodes) == 0 || m.ID == "" {
		return errors.New("it names no node, or has no ID")
	}
	return nil
}
