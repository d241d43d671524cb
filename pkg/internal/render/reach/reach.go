// Package reach finds, without rendering an Application, all the files that a render of it could read.
// Where it cannot tell, it takes in the whole repository.
package reach

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// Result describes an Application's inputs.
type Result struct {
	// Digest is equal for two Applications that are sure to deploy the same. It is empty if the inputs cannot be known.
	Digest string
	// Leaf says that it has a Digest, and shows no sign of making other Applications.
	Leaf bool
	// Outside says that it may need a chart or a repository that is not the user's.
	Outside bool
}

// Scanner remembers what it has learnt of each repository. Its zero value is ready for concurrent use.
type Scanner struct{ indexes sync.Map }

// Of scans an Application as a Renderer would see it.
func (s *Scanner) Of(app yamldoc.Document, renderer *render.Renderer) Result {
	spec := yamldoc.Get(app.Node, "spec")
	sources := yamldoc.Items(yamldoc.Get(spec, "sources"))
	if one := yamldoc.Get(spec, "source"); len(sources) == 0 && one != nil {
		sources = []*yaml.Node{one}
	}
	if len(sources) == 0 || yamldoc.Get(spec, "sourceHydrator") != nil {
		return Result{}
	}
	c := closure{Scanner: s, renderer: renderer, inputs: make([]byte, 0, 1024), seen: map[*part]bool{}}
	c.write(renderer.KubeVersion, renderer.BuildOptions, app.Name(), app.Namespace())
	yamldoc.Walk(spec, func(node *yaml.Node) {
		c.write(node.Tag, node.Value)
		c.inputs = binary.AppendUvarint(append(c.inputs, byte(node.Style)), uint64(len(node.Content)))
	})
	refs := map[string]*yaml.Node{}
	for _, source := range sources {
		if ref := yamldoc.String(source, "ref"); ref != "" && refs["$"+ref] == nil {
			refs["$"+ref] = source
		}
	}
	for _, source := range sources {
		c.source(source, refs)
	}
	if c.unsure {
		return Result{Outside: c.outside}
	}
	sum := sha256.Sum256(c.inputs)
	makesMore := c.namesArgoCD || c.outside && c.namesRepository
	return Result{Digest: string(sum[:]), Leaf: !makesMore, Outside: c.outside}
}

// closure gathers the inputs of one Application.
type closure struct {
	*Scanner
	renderer *render.Renderer
	// inputs has the spec, and a hash of each file or directory.
	inputs []byte
	seen   map[*part]bool
	signs
}

func (c *closure) write(texts ...string) {
	for _, text := range texts {
		c.inputs = append(binary.AppendUvarint(c.inputs, uint64(len(text))), text...)
	}
}

func (c *closure) source(source *yaml.Node, refs map[string]*yaml.Node) {
	files, dir := c.open(source), yamldoc.String(source, "path")
	helm, kustomize := yamldoc.Get(source, "helm"), yamldoc.Get(source, "kustomize")
	if yamldoc.String(source, "ref") != "" && dir == "" && yamldoc.String(source, "chart") == "" && helm == nil {
		return
	}
	c.unsure = c.unsure || yamldoc.Get(source, "plugin") != nil
	for _, options := range []*yaml.Node{helm, kustomize} {
		yamldoc.Walk(options, func(node *yaml.Node) { c.read([]byte(node.Value)) })
	}
	c.add(files, dir)

	named := slices.Concat(yamldoc.Items(yamldoc.Get(helm, "valueFiles")),
		yamldoc.Items(yamldoc.Get(helm, "fileParameters")),
		yamldoc.Items(yamldoc.Get(kustomize, "components")), yamldoc.Items(yamldoc.Get(kustomize, "patches")))
	for _, item := range named {
		in, from, name := files, dir, cmp.Or(yamldoc.String(item), yamldoc.String(item, "path"))
		if first, rest, _ := strings.Cut(name, "/"); refs[first] != nil {
			in, from, name = c.open(refs[first]), ".", rest
		} else if strings.Contains(name, ":") {
			c.remote(name)
		}
		if path.IsAbs(name) {
			from = "."
		}
		hasVariable := strings.Contains(name, "$")
		name = path.Join(from, name)
		if pattern := strings.IndexAny(name, `*?[{\`); hasVariable {
			name = "."
		} else if pattern >= 0 {
			name = path.Dir(name[:pattern] + "x")
		}
		c.add(in, name)
	}
}

// open returns a source's files, or nil if they are not the user's.
func (c *closure) open(source *yaml.Node) *index {
	url, chart := yamldoc.String(source, "repoURL"), yamldoc.String(source, "chart")
	files, err := c.renderer.Own(url, yamldoc.String(source, "targetRevision"))
	if c.unsure = c.unsure || err != nil; files == nil || chart != "" {
		c.outside = true
		c.namesArgoCD = c.namesArgoCD || isArgos(url+"/"+chart)
		return nil
	}
	key := reflect.ValueOf(files.Tree).UnsafePointer()
	known, ok := c.indexes.Load(key)
	if !ok {
		known, _ = c.indexes.LoadOrStore(key, &index{tree: files.Tree, paths: sync.OnceValue(files.Tree.Paths)})
	}
	return known.(*index)
}

// remote notes a URL among the inputs. One that leads back to the user's repository is not followed.
func (c *closure) remote(url string) {
	c.outside, c.namesArgoCD = true, c.namesArgoCD || isArgos(url)
	if ref, err := fetch.Parse(url); err == nil && ref.Git != nil {
		top := *ref.Git
		top.Dir, top.Ref = "", ""
		files, err := c.renderer.Own(top.String(), ref.Git.Ref)
		c.unsure = c.unsure || files != nil || err != nil
	}
}

func (c *closure) add(files *index, name string) {
	if files == nil {
		return
	}
	p := files.part(path.Join(".", name))
	if c.write(p.sum); c.seen[p] {
		return
	}
	c.seen[p] = true
	c.join(p.signs)
	for _, url := range p.remotes {
		c.remote(url)
	}
	for _, further := range p.refers {
		c.add(files, further)
	}
}
