package gitserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/memory"
)

// File is an entry of a commit. Data is the target of a link, and the commit of a submodule.
type File struct {
	Data string
	// Mode is filemode.Regular when it is zero.
	Mode filemode.FileMode
}

// Files maps slash-separated paths to entries. The paths are not checked, so a test can commit bad ones.
type Files map[string]File

// Repo is a repository in memory. Its default branch is main.
type Repo struct {
	server  *Server
	private bool
	store   *memory.Storage
	refs    map[string]plumbing.Hash
	peeled  map[string]plumbing.Hash
}

// Commit makes files the whole content of a branch, and returns the new commit.
func (r *Repo) Commit(branch string, files Files) string {
	r.server.mutex.Lock()
	defer r.server.mutex.Unlock()
	commit := &object.Commit{Author: signature(), Committer: signature(), Message: branch, TreeHash: r.tree(files)}
	if parent, ok := r.refs["refs/heads/"+branch]; ok {
		commit.ParentHashes = []plumbing.Hash{parent}
	}
	hash := r.put(commit.Encode)
	r.refs["refs/heads/"+branch] = hash
	return hash.String()
}

// Tag puts an annotated tag on a commit.
func (r *Repo) Tag(name, commit string) {
	r.server.mutex.Lock()
	defer r.server.mutex.Unlock()
	tag := &object.Tag{
		Name: name, Tagger: signature(), Message: name,
		TargetType: plumbing.CommitObject, Target: plumbing.NewHash(commit),
	}
	r.refs["refs/tags/"+name], r.peeled["refs/tags/"+name] = r.put(tag.Encode), tag.Target
}

func signature() object.Signature {
	return object.Signature{Name: "test", Email: "test@example.com", When: time.Unix(1e9, 0).UTC()}
}

func (r *Repo) put(encode func(plumbing.EncodedObject) error) plumbing.Hash {
	encoded := r.store.NewEncodedObject()
	r.server.must(encode(encoded))
	hash, err := r.store.SetEncodedObject(encoded)
	r.server.must(err)
	return hash
}

func (r *Repo) tree(files Files) plumbing.Hash {
	var tree object.Tree
	dirs := map[string]Files{}
	for name, file := range files {
		if dir, rest, nested := strings.Cut(name, "/"); nested {
			if dirs[dir] == nil {
				dirs[dir] = Files{}
			}
			dirs[dir][rest] = file
			continue
		}
		hash := plumbing.NewHash(file.Data)
		if file.Mode != filemode.Submodule {
			hash = r.raw(plumbing.BlobObject, []byte(file.Data))
		}
		mode := cmp.Or(file.Mode, filemode.Regular)
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: mode, Hash: hash})
	}
	for name, inside := range dirs {
		tree.Entries = append(tree.Entries, object.TreeEntry{Name: name + "/", Mode: filemode.Dir, Hash: r.tree(inside)})
	}
	// Git sorts a directory as if its name ended in a slash.
	slices.SortFunc(tree.Entries, func(a, b object.TreeEntry) int { return cmp.Compare(a.Name, b.Name) })
	var content []byte
	for _, entry := range tree.Entries {
		content = fmt.Appendf(content, "%o %s\x00%s", entry.Mode, strings.TrimSuffix(entry.Name, "/"), entry.Hash[:])
	}
	return r.raw(plumbing.TreeObject, content)
}

func (r *Repo) raw(kind plumbing.ObjectType, content []byte) plumbing.Hash {
	return r.put(func(encoded plumbing.EncodedObject) error {
		encoded.SetType(kind)
		writer, err := encoded.Writer()
		if err == nil {
			_, err = writer.Write(content)
		}
		return err
	})
}
