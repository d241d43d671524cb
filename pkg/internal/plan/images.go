package plan

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/retag"
)

// UnbuiltTag stands for the tag of an image that no run has built yet.
const UnbuiltTag = "idp-unbuilt"

// Image is one that runs build.
type Image struct {
	spec.Image
	// Package declares it, and is all that it is put in. One from the file of flags has none, and is put in every
	// package that is not built in.
	Package *Package
	// Dir is where its context starts from. It is empty unless this run has read what declares it.
	Dir   string
	Built Built
}

// Built is the last build of an image. Its JSON form is stored in the cluster.
type Built struct {
	Tag string `json:"tag"`
	// Recipe and Inputs are digests of how it was made, and from what.
	Recipe string `json:"recipe"`
	Inputs string `json:"inputs"`
}

// Key tells images apart.
func (i Image) Key() string {
	if i.Package == nil {
		return i.Name
	}
	return i.Package.ID + " " + i.Name
}

// Tags returns those that are put in a package.
func (p *Plan) Tags(pkg *Package) retag.Tags {
	tags := retag.Tags{}
	for _, image := range p.Images {
		if image.Package == pkg || image.Package == nil && !pkg.Builtin {
			tags[image.Name] = cmp.Or(image.Built.Tag, UnbuiltTag)
		}
	}
	return tags
}

// Pins reports whether a source is a working copy at another revision, which runs the images that it names.
func (p *Plan) Pins(url, revision string) bool {
	return !MayBeBranch(revision) && slices.ContainsFunc(p.Repositories(), func(pkg *Package) bool {
		own := pkg.Repositories[0]
		return own.URL == url && !slices.Contains(own.Branches, strings.TrimPrefix(revision, "refs/heads/"))
	})
}

// listImages keeps the builds of the images that are still declared.
func (p *planner) listImages() {
	var images []Image
	if file := p.plan.Overrides.Images; file != nil {
		declared, problems := spec.DecodeImages(file.Name, file.Data)
		p.problems.Add(problems)
		for _, image := range declared {
			images = append(images, Image{Image: image, Dir: p.Changes.ImagesDir})
		}
		if len(declared) == 0 {
			p.plan.Overrides.Images = nil
		}
	}
	ofFile := len(images)
	for _, pkg := range p.plan.Packages {
		for _, image := range pkg.Spec.Images {
			if i := slices.IndexFunc(images[:ofFile], func(other Image) bool { return other.Name == image.Name }); i >= 0 {
				p.problems.Errorf(image.At, "the image %s is also declared at %s: keep one", image.Name, images[i].At)
			} else if !pkg.Builtin { // The binary has no sources.
				images = append(images, Image{Image: image, Package: pkg, Dir: pkg.Dir})
			}
		}
	}
	p.plan.Images, p.plan.Overrides.Built = images, map[string]Built{}
	for i, image := range images {
		if built := cmp.Or(p.Changes.Built[image.Key()], p.Overrides.Built[image.Key()]); built != (Built{}) {
			images[i].Built, p.plan.Overrides.Built[image.Key()] = built, built
		}
	}
}

// retag puts the images' tags in all that is published or applied.
func (p *planner) retag() {
	for _, pkg := range p.plan.Packages {
		tags := p.plan.Tags(pkg)
		if p.AsWritten || len(tags) == 0 {
			continue
		}
		for _, app := range pkg.Applications {
			tags.Document(app.Document)
		}
		for _, test := range pkg.Tests {
			for _, doc := range test.Objects {
				tags.Document(doc)
			}
		}
		var decoder yamldoc.Decoder
		for _, dir := range slices.Sorted(maps.Keys(pkg.Trees)) {
			tree := pkg.Trees[dir]
			for _, name := range tree.Paths() {
				mayName := yamldoc.IsYAML(name) && len(tags.Mentioned(string(tree[name].Data))) > 0
				if !mayName && !retag.IsKustomization(name) || retag.LeftToChart(tree, name) {
					continue
				}
				docs, problems := decoder.Decode(pkg.Path(path.Join(dir, name)), tree[name].Data)
				changed := false
				for _, doc := range docs {
					changed = tags.Document(doc) || changed
				}
				if changed && len(problems) == 0 {
					p.problems.Add(rewrite(tree, name, docs))
				}
			}
			tags.Charts(tree)
		}
	}
}
