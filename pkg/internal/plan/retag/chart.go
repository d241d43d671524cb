package retag

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// Charts has each template of the charts in a tree retag what it prints. A chart may put an image together in any
// way, from values that stand anywhere, and Argo CD has no post-renderer. So each template moves to a name that Helm
// does not print, and one that includes it takes its place.
func (t Tags) Charts(tree filetree.Tree) {
	for _, name := range tree.Paths() {
		chart, template, found := inTemplates(tree, name)
		dir, base := path.Split(template)
		if !found || strings.HasPrefix(base, "_") || strings.HasPrefix(base, ".") || base == "NOTES.txt" {
			continue
		}
		moved, templates := dir+"_as-written-"+base, path.Join(chart, "templates")
		tree[path.Join(templates, moved)] = tree[name]
		tree[name] = filetree.File{Data: fmt.Appendf(nil,
			`{{ include (print .Template.BasePath %q) . | include "idpbuilder.retag" }}`, "/"+moved)}
		tree[path.Join(templates, "_idpbuilder.tpl")] = filetree.File{Data: t.helper()}
	}
}

// inTemplates returns the chart that a file is a template of, and its path from there.
func inTemplates(tree filetree.Tree, name string) (chart, template string, found bool) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, isChart := tree[path.Join(path.Dir(dir), "Chart.yaml")]; isChart && path.Base(dir) == "templates" {
			return path.Dir(dir), strings.TrimPrefix(name, dir+"/"), true
		}
	}
	return "", "", false
}

// LeftToChart reports whether a file is a template, or part of a chart all of whose output is retagged. Its values
// then stay as they are, since the chart may use one tag for several images.
func LeftToChart(tree filetree.Tree, name string) bool {
	if _, _, found := inTemplates(tree, name); found {
		return true
	}
	chart, found := tree[path.Join(path.Dir(name), "Chart.yaml")]
	return found && !bytes.Contains(chart.Data, []byte("dependencies"))
}

func (t Tags) helper() []byte {
	text := []byte(`{{- define "idpbuilder.retag" }}{{ $text := . }}`)
	replace := func(pattern, with string) {
		text = fmt.Appendf(text, "\n  {{- $text = regexReplaceAll %q $text %q }}", pattern, with)
	}
	for _, name := range slices.Sorted(maps.Keys(t)) {
		image := `[iI]mage"?:[ \t]*["']?(?:(?:index\.)?docker\.io/)?(?:library/)?` + regexp.QuoteMeta(name)
		replace(`(`+image+`)(?::[\w.-]*)?(?:@sha256:\w+)?(["',}\s]|$)`, "${1}:"+t[name]+"${2}")
		const policy, between = `imagePullPolicy:[ \t]*["']?`, `["']?,?\s+`
		replace(`(`+image+`:`+t[name]+between+policy+`)Always`, "${1}IfNotPresent")
		replace(`(`+policy+`)Always(`+between+image+`:`+t[name]+`)`, "${1}IfNotPresent${2}")
	}
	return append(text, "\n  {{- $text }}\n{{- end }}\n"...)
}
