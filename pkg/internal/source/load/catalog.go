package load

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

const builtinPrefix = "builtin:"

// Catalog holds the packages that are built into the binary.
type Catalog struct {
	// Reference names those that create applies by default.
	Reference []string
	sources   map[string]*Source
}

// NewCatalog reads two file systems that have a directory for each package.
func NewCatalog(reference, optional fs.FS) (*Catalog, error) {
	c := &Catalog{sources: map[string]*Source{}}
	if err := c.add(reference); err != nil {
		return nil, err
	}
	c.Reference = c.Names()
	return c, c.add(optional)
}

// Get returns the named package, or nil.
func (c *Catalog) Get(name string) *Source { return c.sources[name] }

// Names returns the packages' names in order.
func (c *Catalog) Names() []string { return slices.Sorted(maps.Keys(c.sources)) }

func (c *Catalog) add(files fs.FS) error {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		dir, err := fs.Sub(files, entry.Name())
		if err != nil {
			return err
		}
		names, err := yamlNames(dir)
		if err != nil {
			return err
		}
		location := builtinPrefix + entry.Name()
		r := reader{folder: embedded{files, entry.Name()},
			src: &Source{Identity: Identity{Location: location, Origin: location, Builtin: true}}}
		r.readFiles(names)
		if r.finish(); r.problems.Err() != nil {
			return fmt.Errorf("this binary's %s is broken: %s", location, r.problems.Error())
		}
		c.sources[r.src.ID] = r.src
	}
	return nil
}

// embedded is a package's directory inside the binary.
type embedded struct {
	files fs.FS
	dir   string
}

func (e embedded) file(name string) ([]byte, error) {
	return fs.ReadFile(e.files, path.Join(e.dir, name))
}

func (e embedded) directory(name string) (Directory, error) {
	root := path.Join(e.dir, name)
	directory := Directory{Base: path.Base(root), Files: filetree.Tree{}}
	return directory, fs.WalkDir(e.files, root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(e.files, name)
		directory.Files[name[len(root)+1:]] = filetree.File{Data: data}
		return err
	})
}

func (e embedded) isDirectory(name string) bool {
	info, err := fs.Stat(e.files, path.Join(e.dir, name))
	return err == nil && info.IsDir()
}
