// Package filetree holds a directory in memory, as Git would store it.
package filetree

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// File is a regular file or a symbolic link. Its JSON form is part of a stored package.
type File struct {
	Data       []byte `json:"data,omitempty"`
	Executable bool   `json:"executable,omitempty"`
	// Link is the relative, slash-separated target of a symbolic link, which is always inside the tree.
	Link string `json:"link,omitempty"`
}

// Tree maps slash-separated relative paths to files.
type Tree map[string]File

// Paths returns the tree's paths in order.
func (t Tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

// Digest is the same for two trees only if they are alike.
func (t Tree) Digest() [sha256.Size]byte {
	sum := sha256.New()
	for _, name := range t.Paths() {
		file := t[name]
		sum.Write(fmt.Appendf(nil, "%q %t %q %d\n", name, file.Executable, file.Link, len(file.Data)))
		sum.Write(file.Data)
	}
	return [sha256.Size]byte(sum.Sum(nil))
}

// Below returns the files of a directory, by their paths from it.
func (t Tree) Below(dir string) Tree {
	below := Tree{}
	for name, file := range t {
		if rest, inside := strings.CutPrefix(name, dir+"/"); inside || dir == "." {
			below[rest] = file
		}
	}
	return below
}
