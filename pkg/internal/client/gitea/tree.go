package gitea

import (
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

func writeObject(store *memory.Storage, encode func(plumbing.EncodedObject) error) (plumbing.Hash, error) {
	encoded := store.NewEncodedObject()
	if err := encode(encoded); err != nil {
		return plumbing.ZeroHash, err
	}
	return store.SetEncodedObject(encoded)
}

// writeTree stores files as Git objects, with no work tree between.
func writeTree(store *memory.Storage, files filetree.Tree) (plumbing.Hash, error) {
	var tree object.Tree
	directories := map[string]filetree.Tree{}
	for name, file := range files {
		if directory, rest, nested := strings.Cut(name, "/"); nested {
			if directories[directory] == nil {
				directories[directory] = filetree.Tree{}
			}
			directories[directory][rest] = file
			continue
		}
		mode, data := filemode.Regular, file.Data
		if file.Link != "" {
			mode, data = filemode.Symlink, []byte(file.Link)
		} else if file.Executable {
			mode = filemode.Executable
		}
		blob := &plumbing.MemoryObject{}
		blob.SetType(plumbing.BlobObject)
		_, _ = blob.Write(data) // a write to memory
		hash, err := store.SetEncodedObject(blob)
		if err != nil {
			return hash, err
		}
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: mode, Hash: hash})
	}
	for name, files := range directories {
		hash, err := writeTree(store, files)
		if err != nil {
			return hash, err
		}
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: filemode.Dir, Hash: hash})
	}
	sort.Sort(object.TreeEntrySorter(tree.Entries))
	return writeObject(store, tree.Encode)
}
