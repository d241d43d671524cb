package workflow

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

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
	r.Repos.Dirs = existing(r.Repos.Dirs)
	r.CustomFiles = maps.Clone(r.CustomFiles)
	for component, names := range r.CustomFiles {
		r.CustomFiles[component] = existing(names)
	}
	return r, failure
}

// absolute returns a local path as Request.Exported has it.
func absolute(name string) string {
	ref, _ := fetch.Parse(name)
	name, _ = filepath.Abs(ref.Path) // reading reports a current directory that is gone
	return name
}
