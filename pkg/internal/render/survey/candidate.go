package survey

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/redirect"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// candidate is a manifest, a kustomization or a chart that holds Applications, and that no kustomization takes in.
type candidate struct {
	*index
	// path is its file or directory, and file is what an Application that deploys it must read.
	path, file string
	// named says that --root gives this very path.
	named bool
	// built says that only rendering gives its objects.
	built bool

	// objects are what it holds or builds, once it has been opened, and faults say why it could not be.
	objects []yamldoc.Document
	faults  problem.List
}

func (c *candidate) depth() int {
	if c.named {
		return 0
	}
	return 1 + strings.Count(c.file, "/")
}

// candidates returns those among some paths, or in the whole repository if that is nil.
func (x *index) candidates(paths []string) (found []*candidate, problems problem.List) {
	all := x.everyCandidate()
	if paths == nil {
		return all, nil
	}
	for _, name := range paths {
		_, isFile := x.files[name]
		if isFile && x.builds[path.Dir(name)] == name {
			name, isFile = path.Dir(name), false
		}
		before := len(found)
		for _, c := range all {
			if x.builds[name] == "" && (name == "." || strings.HasPrefix(c.path, name+"/")) {
				found = append(found, c)
			}
		}
		switch {
		case !isFile && name != "." && !x.hasDirectory(name):
			problems.Errorf(problem.Place{File: "--root"}, "%s: no such file or directory, or Git ignores it", x.place(name))
		case len(found) == before: // A directory with no candidate may still have Jsonnet.
			found = append(found, &candidate{
				index: x, path: name, file: cmp.Or(x.builds[name], name), named: true,
				built: !isFile || path.Ext(name) == ".jsonnet",
			})
		}
	}
	return found, problems
}

func (x *index) everyCandidate() (found []*candidate) {
	for _, name := range x.manifests {
		if x.holds[name] && !x.used[name] {
			found = append(found, &candidate{index: x, path: name, file: name})
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(x.builds)) {
		if !x.used[dir] && slices.ContainsFunc(x.taken(dir), func(name string) bool { return x.holds[name] }) {
			found = append(found, &candidate{index: x, path: dir, file: x.builds[dir], built: true})
		}
	}
	return found
}

// isPassedOver reports whether a manifest lies beside a kustomization that lists other Applications and not this one,
// which is how one is turned off.
func (c *candidate) isPassedOver() bool {
	dir := path.Dir(c.path)
	return !c.named && !c.built && slices.ContainsFunc(c.uses[dir], func(name string) bool {
		return c.holds[name] && path.Dir(name) == dir
	})
}

// open reads the candidates' objects. A kustomization or a chart is built as Argo CD would, with no parameters.
func open(ctx context.Context, v view, candidates []*candidate) {
	var builds []root
	byNode := map[*yaml.Node]*candidate{}
	for _, c := range candidates {
		if !c.built {
			c.objects, c.faults = c.decode(c.path)
			continue
		}
		source := map[string]any{"repoURL": c.pkg.Repositories[0].URL, "path": c.path}
		if path.Ext(c.file) == ".jsonnet" {
			source["path"], source["directory"] = path.Dir(c.file), map[string]any{"include": path.Base(c.file)}
		}
		app := yamldoc.Document{File: c.place(c.file), Node: yamldoc.NodeOf(map[string]any{
			"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
			"metadata": map[string]any{"name": releaseName(c)},
			"spec": map[string]any{
				"source":      source,
				"destination": map[string]any{"server": redirect.InCluster, "namespace": core.ArgoCD},
			},
		})}
		builds, byNode[app.Node] = append(builds, root{Document: app, pkg: c.pkg}), c
	}
	v.options.RootsOnly = true
	for _, built := range v.render(ctx, builds, false) {
		c := byNode[built.Node]
		if c.objects, c.faults = built.Objects, built.Problems.Of(problem.Error); built.Skipped != "" {
			c.openListed(built.Skipped)
		}
	}
}

func releaseName(c *candidate) string {
	name := strings.ToLower(path.Base(c.path))
	if len(validation.IsDNS1123Label(name)) > 0 || len(name) > 53 { // Helm's limit
		return "root"
	}
	return name
}

// openListed is for a kustomization that needs what cannot be fetched, as one that also installs Argo CD does.
// Its own manifests are taken as they stand.
func (c *candidate) openListed(why string) {
	for _, name := range c.taken(c.path) {
		if _, isManifest := slices.BinarySearch(c.manifests, name); isManifest {
			objects, faults := c.decode(name)
			c.objects, c.faults = append(c.objects, objects...), append(c.faults, faults...)
		}
	}
	if !slices.ContainsFunc(c.objects, load.IsApplication) {
		c.faults.Errorf(problem.Place{File: c.place(c.file)}, "%s", why)
	}
}

// applications returns those among its objects. Part of one, as a patch has, is none.
func (c *candidate) applications() []yamldoc.Document {
	return slices.DeleteFunc(slices.Clone(c.objects), func(object yamldoc.Document) bool {
		has := func(field string) bool { return yamldoc.Get(object.Node, "spec", field) != nil }
		isWhole := has("destination") || has("template") && has("generators")
		isTemplate := strings.ContainsAny(object.Name(), "{$<")
		return !load.IsApplication(object) || !c.named && (!isWhole || isTemplate)
	})
}

// beside returns the objects that stand beside its Applications: its own and, for a manifest, its directory's.
func (c *candidate) beside(warnings *problem.List) []yamldoc.Document {
	objects := slices.Clone(c.objects)
	if c.built {
		return objects
	}
	dir := path.Dir(c.path)
	first, _ := slices.BinarySearch(c.manifests, strings.TrimPrefix(dir+"/", "./"))
	for _, name := range c.manifests[first:] {
		if dir != "." && !strings.HasPrefix(name, dir+"/") {
			break
		}
		data := c.files[name].Data
		mayConfigure := bytes.Contains(data, []byte("AppProject")) || bytes.Contains(data, []byte(load.SecretTypeLabel))
		if name != c.path && path.Dir(name) == dir && !c.used[name] && mayConfigure {
			docs, faults := c.decode(name)
			if objects = append(objects, docs...); len(faults) > 0 && !c.isTemplate(name) {
				warnings.Rule(unreadRule).Warnf(faults[0].Place, "%s, so not all of it is applied", faults[0].Message)
			}
		}
	}
	return objects
}
