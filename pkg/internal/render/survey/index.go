package survey

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
)

// index knows where a repository's files hold Applications, and which of them its kustomizations and charts take up.
type index struct {
	pkg   *plan.Package
	files filetree.Tree
	paths []string
	// manifests are the YAML files that belong to no chart and no hidden directory, in order.
	manifests []string
	// builds has the kustomization or Chart.yaml of each directory with one, and uses the paths that it takes in.
	builds map[string]string
	uses   map[string][]string
	// used has the paths that any of them takes in, and the components, which cannot stand alone.
	used map[string]bool
	// holds has the files that look like Applications.
	holds   map[string]bool
	decoder yamldoc.Decoder
}

func newIndex(pkg *plan.Package) *index {
	x := &index{
		pkg: pkg, files: pkg.Trees["."], paths: pkg.Trees["."].Paths(), decoder: yamldoc.Decoder{LastKeyWins: true},
		builds: map[string]string{}, uses: map[string][]string{}, used: map[string]bool{}, holds: map[string]bool{},
	}
	application := regexp.MustCompile(`kind["']?\s*:\s*["']?Application(Set)?\b`)
	for _, name := range x.paths {
		text, base := yamldoc.Text(x.files[name].Data), path.Base(name)
		chart := x.chartOf(name)
		switch {
		case strings.Contains("/"+name, "/."):
		case chart != "" && (yamldoc.IsYAML(name) || path.Ext(name) == ".tpl"):
			x.uses[chart], x.used[name] = append(x.uses[chart], name), true
			x.holds[name] = bytes.Contains(text, []byte("argoproj.io")) && application.Match(text)
		case base == "Chart.yaml" || base == "kustomization.yaml" || base == "kustomization.yml" || base == "Kustomization":
			x.addBuild(name)
			// An outside chart may make them, which shows only in its name, or in a patch of them.
			x.holds[name] = bytes.Contains(text, []byte("name: argocd-app")) || application.Match(text)
		case yamldoc.IsYAML(name):
			x.manifests = append(x.manifests, name)
			x.holds[name] = bytes.Contains(text, []byte("argoproj.io")) && application.Match(text)
		}
	}
	return x
}

// chartOf returns the outermost chart that a file is a template or a subchart of, or nothing.
func (x *index) chartOf(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if part == "templates" || part == "charts" {
			dir := path.Join(".", path.Join(parts[:i]...))
			if _, isChart := x.files[path.Join(dir, "Chart.yaml")]; isChart {
				return dir
			}
		}
	}
	return ""
}

func (x *index) addBuild(name string) {
	dir := path.Dir(name)
	x.builds[dir] = name
	docs, _ := x.decode(name) // Rendering reports its faults.
	for _, doc := range docs {
		x.used[dir] = x.used[dir] || doc.Kind() == "Component"
		for key, value := range yamldoc.Pairs(doc.Node) {
			isResource := slices.Contains([]string{"resources", "bases", "components"}, key.Value)
			for _, item := range yamldoc.Items(value) {
				if listed := cmp.Or(item.Value, yamldoc.String(item, "path")); listed != "" && path.Base(name) != "Chart.yaml" {
					if x.used[path.Join(dir, listed)] = true; isResource {
						x.uses[dir] = append(x.uses[dir], path.Join(dir, listed))
					}
				}
			}
		}
	}
}

// place is how messages, and a renderer, name a file.
func (x *index) place(name string) string {
	if origin := filepath.ToSlash(x.pkg.Origin); name == "." {
		return origin
	} else if origin != "." {
		return origin + "/" + name
	}
	return name
}

func (x *index) decode(name string) ([]yamldoc.Document, problem.List) {
	docs, problems := x.decoder.Decode(x.place(name), x.files[name].Data)
	return yamldoc.Objects(docs), problems
}

// isTemplate reports whether a file that does not parse may be meant for some other program to fill in.
func (x *index) isTemplate(name string) bool { return bytes.Contains(x.files[name].Data, []byte("{{")) }

// taken returns the files that a directory's kustomization or chart takes in, at any depth.
func (x *index) taken(dir string) (files []string) {
	seen := map[string]bool{dir: true}
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		files = append(files, cmp.Or(x.builds[queue[0]], queue[0]))
		for _, name := range x.uses[queue[0]] {
			if !seen[name] {
				seen[name], queue = true, append(queue, name)
			}
		}
	}
	return files
}

// mentioning returns the objects of the manifests that hold a word.
func (x *index) mentioning(word string) (objects []yamldoc.Document) {
	for _, name := range x.manifests {
		if bytes.Contains(x.files[name].Data, []byte(word)) {
			docs, _ := x.decode(name) // Whatever deploys it reports its faults.
			objects = append(objects, docs...)
		}
	}
	return objects
}

// hasDirectory reports whether a path is that of a directory below the top.
func (x *index) hasDirectory(dir string) bool {
	i, _ := slices.BinarySearch(x.paths, dir+"/")
	return i < len(x.paths) && strings.HasPrefix(x.paths[i], dir+"/")
}
