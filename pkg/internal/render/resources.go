package render

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// hashLength is that of the suffix of a generated ConfigMap or Secret, with its dash.
const hashLength = 11

// written finds, by kind and name, where the objects of a build were written.
//
// Kustomize's originAnnotations would be exact. But they are part of the objects while patches and replacements
// run, and their cost grows with the square of the patches.
type written struct {
	objects            map[[2]string][]yamldoc.Document
	prefixes, suffixes []string
	// charts is the first list of helmCharts.
	charts yamldoc.Document
}

func (w *written) add(kind, name string, doc yamldoc.Document) {
	if w.objects == nil {
		w.objects = map[[2]string][]yamldoc.Document{}
	}
	w.objects[[2]string{kind, name}] = append(w.objects[[2]string{kind, name}], doc)
}

// addKustomization notes what a kustomization generates, and how it changes names.
func (w *written) addKustomization(f kustomizationFile, k types.Kustomization) {
	if k.NamePrefix != "" && !slices.Contains(w.prefixes, k.NamePrefix) {
		w.prefixes = append(w.prefixes, k.NamePrefix)
	}
	if k.NameSuffix != "" && !slices.Contains(w.suffixes, k.NameSuffix) {
		w.suffixes = append(w.suffixes, k.NameSuffix)
	}
	if len(k.ConfigMapGenerator)+len(k.SecretGenerator)+len(k.HelmCharts) == 0 {
		return
	}
	docs, _ := decode(f.at.File, f.text)
	for _, doc := range docs {
		for kind, key := range map[string]string{"ConfigMap": "configMapGenerator", "Secret": "secretGenerator"} {
			for _, item := range yamldoc.Items(yamldoc.Get(doc.Node, key)) {
				w.add(kind, yamldoc.String(item, "name"), yamldoc.Document{File: doc.File, Node: &yaml.Node{Line: item.Line}})
			}
		}
		if charts := yamldoc.Get(doc.Node, "helmCharts"); charts != nil && w.charts.Node == nil {
			w.charts = yamldoc.Document{File: doc.File, Node: &yaml.Node{Line: charts.Line}}
		}
	}
}

// find returns the documents that an object may have been, before prefixes, suffixes and a hash were added.
func (w *written) find(kind, name string) []yamldoc.Document {
	names, seen := []string{name}, map[string]bool{name: true}
	try := func(shorter string, _ bool) {
		if !seen[shorter] {
			names, seen[shorter] = append(names, shorter), true
		}
	}
	if cut := len(name) - hashLength; (kind == "ConfigMap" || kind == "Secret") && cut > 0 && name[cut] == '-' {
		try(name[:cut], true)
	}
	for i := 0; i < len(names); i++ {
		if found := w.objects[[2]string{kind, names[i]}]; found != nil {
			return found
		}
		for _, prefix := range w.prefixes {
			try(strings.CutPrefix(names[i], prefix))
		}
		for _, suffix := range w.suffixes {
			try(strings.CutSuffix(names[i], suffix))
		}
	}
	return nil
}

// place puts each object of the build at its resource's file, at its generator or else at a kustomization.
func (w *workspace) place(docs []yamldoc.Document) {
	read := map[string]bool{}
	for _, listed := range w.resources {
		repo, name := listed.in.mount.repo, path.Join(listed.in.dir, listed.entry)
		if text, err := repo.read(name); err == nil && !read[repo.at(name).File] {
			read[repo.at(name).File] = true
			found, _ := decode(repo.at(name).File, text)
			for _, doc := range yamldoc.Objects(found) {
				w.written.add(doc.Kind(), doc.Name(), doc)
			}
		}
	}
	for i, doc := range docs {
		candidates := w.written.find(doc.Kind(), doc.Name())
		var nodes []*yaml.Node
		for _, candidate := range candidates[:min(len(candidates), maxCompared)] {
			nodes = append(nodes, candidate.Node)
		}
		source := w.written.charts
		if best := likeliest(doc.Node, nodes); best >= 0 {
			source = candidates[best]
		}
		if docs[i].File = cmp.Or(source.File, doc.File); source.Node != nil {
			follow(doc.Node, source.Node, source.Node.Line)
		}
	}
}
