package plan

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// publishNested points the cnoe:// references in a package's published files at Gitea, and publishes what they name.
func (p *planner) publishNested(pkg *Package, names *repositoryNamer) {
	urls := map[string]string{}
	if pkg.Repository != nil {
		urls["."] = pkg.Repositories[0].URL
	}
	// files is a function, since a directory of a repository is copied out of it.
	files := func(dir string) filetree.Tree {
		if pkg.Repository != nil {
			return pkg.Trees["."].Below(dir)
		}
		return pkg.Trees[dir]
	}
	first := len(pkg.Repositories)
	var dirs []string
	urlOf := func(dir string) string {
		if _, asked := urls[dir]; !asked && len(files(dir)) > 0 {
			base := cmp.Or(pkg.Directories[dir].Base, path.Base(dir))
			name := names.pick(fmt.Sprintf("idpbuilder-%s-%s-%s", p.Platform.Name, pkg.Name, base), pkg.ID+"/"+dir)
			urls[dir], dirs = repositoryPrefix+name+".git", append(dirs, dir)
			pkg.Repositories = append(pkg.Repositories, Repository{Name: name, URL: urls[dir], Origin: pkg.Path(dir)})
		} else if !asked {
			urls[dir] = ""
		}
		return urls[dir]
	}
	for _, dir := range slices.Sorted(maps.Keys(pkg.Trees)) {
		tree := pkg.Trees[dir]
		for _, name := range tree.Paths() {
			file := tree[name]
			if !load.MayNest(name, file) {
				continue
			}
			file.Data = []byte(p.nested.Replace(string(file.Data), func(reference string) (url string) {
				for _, meaning := range load.Meanings(dir, tree, name, reference) {
					if url = urlOf(meaning); url != "" {
						break
					}
				}
				return url
			}))
			tree[name] = file
		}
	}
	for i, dir := range dirs {
		pkg.Repositories[first+i].Files = files(dir)
	}
}
