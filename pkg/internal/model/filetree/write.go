package filetree

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Write makes the tree's files in dir, and nothing outside it.
func (t Tree) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, name := range t.Paths() {
		file, name := t[name], filepath.FromSlash(name)
		if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		mode := fs.FileMode(0o666)
		if file.Executable {
			mode = 0o777
		}
		if file.Link != "" {
			err = root.Symlink(filepath.FromSlash(file.Link), name)
		} else {
			err = root.WriteFile(name, file.Data, mode)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
