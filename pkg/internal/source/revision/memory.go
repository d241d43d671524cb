package revision

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// What is larger than this is left to Path, whose readers have the limits and their messages.
const (
	maxHeldBytes = 48 << 20
	maxHeldFiles = 50_000
	maxHeldDepth = 32
)

// errNotPlain ends the reading of a directory into memory.
var errNotPlain = errors.New("it has a link or a submodule, or is large")

// Files returns a directory as it was, without writing the whole commit to disk as Path does. It returns nil where
// only Path can tell, as for a directory that did not exist or that holds a symbolic link.
func (b *Base) Files(ctx context.Context, name string) (files filetree.Tree, _ error) {
	err := b.inDirectory(ctx, name, func(r repository, dir *object.Tree) {
		h := holder{repository: r, files: filetree.Tree{}, blobs: map[plumbing.Hash][]byte{}}
		if h.add(ctx, dir, "") == nil { // Path meets any fault again, and explains it.
			files = h.files
		}
	})
	return files, err
}

// File is Path for a file that refers to no other, and so is spared the rest of its commit.
func (b *Base) File(ctx context.Context, name string) (then string, _ error) {
	var data []byte
	absent := false
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return b.Path(ctx, name)
	}
	err := b.inDirectory(ctx, filepath.Dir(name), func(r repository, dir *object.Tree) {
		entry, err := dir.FindEntry(filepath.Base(name))
		if absent = err != nil; !absent && entry.Mode == filemode.Regular {
			h := holder{repository: r, blobs: map[plumbing.Hash][]byte{}}
			data, _ = h.blob(entry.Hash) // As in Files.
		}
	})
	if top, inside := locate(name); err != nil || absent && !isIgnored(top, filepath.Join(top, inside)) {
		return "", err
	} else if data == nil {
		return b.Path(ctx, name)
	}
	dir, err := os.MkdirTemp(b.scratch, "file-")
	then = filepath.Join(dir, filepath.Base(name))
	if err == nil {
		err = os.WriteFile(then, data, 0o600)
	}
	return then, err
}

// inDirectory calls visit if the base has a directory at an absolute path, with no link on the way to it.
func (b *Base) inDirectory(ctx context.Context, name string, visit func(repository, *object.Tree)) error {
	top, inside := locate(name)
	if top == "" {
		return nil
	}
	commit, err := b.commitOf(ctx, top)
	if err != nil {
		return err
	}
	r, err := open(top)
	defer func() { _ = r.Close() }()
	var dir *object.Tree
	if err == nil {
		dir, err = object.GetTree(r, commit.tree)
	}
	if err == nil && inside != "." {
		dir, err = dir.Tree(filepath.ToSlash(inside))
	}
	if err == nil {
		visit(r, dir)
	}
	return nil
}

// holder reads a directory of a commit into memory.
type holder struct {
	repository
	files filetree.Tree
	blobs map[plumbing.Hash][]byte
	size  int64
}

func (h *holder) add(ctx context.Context, dir *object.Tree, prefix string) error {
	for _, entry := range dir.Entries {
		name, err := prefix+entry.Name, ctx.Err()
		switch {
		case err != nil:
		case len(h.files) == maxHeldFiles || strings.Count(name, "/") == maxHeldDepth || !filepath.IsLocal(entry.Name) ||
			strings.ContainsAny(entry.Name, `/\`) || entry.Name == "." || strings.EqualFold(entry.Name, ".git"):
			err = errNotPlain
		case entry.Mode == filemode.Dir:
			var below *object.Tree
			if below, err = object.GetTree(h, entry.Hash); err == nil {
				err = h.add(ctx, below, name+"/")
			}
		case entry.Mode == filemode.Regular || entry.Mode == filemode.Executable:
			file := filetree.File{Executable: entry.Mode == filemode.Executable}
			file.Data, err = h.blob(entry.Hash)
			h.files[name] = file
		default:
			err = errNotPlain
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *holder) blob(hash plumbing.Hash) ([]byte, error) {
	if data, known := h.blobs[hash]; known {
		if h.size += int64(len(data)); h.size > maxHeldBytes {
			return nil, errNotPlain
		}
		return data, nil
	}
	blob, err := object.GetBlob(h, hash)
	if err != nil {
		return nil, err
	}
	if h.size += blob.Size; h.size > maxHeldBytes {
		return nil, errNotPlain
	}
	content, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	data := make([]byte, blob.Size)
	if _, err := io.ReadFull(content, data); err != nil {
		return nil, err
	}
	h.blobs[hash] = slices.Clip(data)
	return data, nil
}
