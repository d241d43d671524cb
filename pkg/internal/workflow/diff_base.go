package workflow

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/revision"
)

// Base is a revision that a change starts from.
type Base = revision.Base

// At returns the request with its local packages, repositories and files as they were at the base, under the same
// identities and names. What did not exist yet is left out. The result is good until the base is closed.
func (r Request) At(ctx context.Context, base *Base) (Request, error) {
	var failure error
	r.Exported = map[string]string{}
	existing := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			if ref, _ := fetch.Parse(name); ref.Path == "" || failure != nil { // reading reports a name that is not valid
				return false
			}
			var then string
			now := absolute(name)
			if then, failure = base.Path(ctx, now); then != now && then != "" {
				r.Exported[now] = then
			}
			return then == ""
		})
	}
	r.Packages, r.ValuesFiles, r.PatchFiles = existing(r.Packages), existing(r.ValuesFiles), existing(r.PatchFiles)
	if r.Images != nil && failure == nil {
		r.imagesDir, failure = base.Path(ctx, filepath.Dir(absolute(r.Images.Name)))
	}
	r.committed = map[string]filetree.Tree{}
	r.Repos.Dirs = slices.DeleteFunc(slices.Clone(r.Repos.Dirs), func(name string) bool {
		if ref, _ := fetch.Parse(name); ref.Path != "" && failure == nil {
			r.committed[absolute(name)], failure = base.Files(ctx, absolute(name))
		}
		return r.committed[absolute(name)] == nil && len(existing([]string{name})) == 0
	})
	r.CustomFiles = maps.Clone(r.CustomFiles)
	for component, names := range r.CustomFiles {
		r.CustomFiles[component] = existing(names)
	}
	return r, failure
}

// WithoutDeleted returns the request without the packages that the base has and the working copy lacks, but for
// those that must be there.
func (r Request) WithoutDeleted(ctx context.Context, base *Base, required func(source string) bool) (Request, error) {
	var failure error
	r.Packages = slices.DeleteFunc(slices.Clone(r.Packages), func(name string) bool {
		ref, _ := fetch.Parse(name)
		if _, err := os.Lstat(ref.Path); ref.Path == "" || !errors.Is(err, fs.ErrNotExist) || required(name) {
			return false
		}
		then, err := base.Path(ctx, absolute(name))
		failure = cmp.Or(failure, err)
		return then != "" && then != absolute(name)
	})
	return r, failure
}

// absolute returns a local path as Request.Exported has it.
func absolute(name string) string {
	ref, _ := fetch.Parse(name)
	name, _ = filepath.Abs(ref.Path) // reading reports a current directory that is gone
	return name
}
