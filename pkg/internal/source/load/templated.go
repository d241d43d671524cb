package load

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// moveTemplates turns an ApplicationSet's cnoe://envs/{{.env}} into the directory envs, with {{.env}} at the start of
// each path into it. A repository must exist before the set is generated, and its name cannot be a template.
func moveTemplates(set yamldoc.Document) {
	yamldoc.Walk(yamldoc.Get(set.Node, "spec"), func(source *yaml.Node) {
		url := yamldoc.Get(source, "repoURL")
		if url == nil || !strings.HasPrefix(url.Value, scheme) || !strings.Contains(url.Value, "{{") {
			return
		}
		fixed, _, _ := strings.Cut(url.Value, "{{")
		end := strings.LastIndex(fixed, "/") + 1
		below := strings.TrimSuffix(url.Value[end:], "/")
		url.Value = scheme + DirectoryOf(fixed[:end])
		prefix := func(node *yaml.Node) {
			if rest := strings.TrimPrefix(yamldoc.String(node), "./"); rest == "" || rest == "." {
				yamldoc.Set(node, yamldoc.Scalar(below))
			} else {
				yamldoc.Set(node, yamldoc.Scalar(below+"/"+rest))
			}
		}
		ref := yamldoc.String(source, "ref")
		if ref != "" {
			moveValueFiles(set, "$"+ref+"/", below)
		}
		// A Git generator has patterns in place of a path.
		patterns := yamldoc.Items(cmp.Or(yamldoc.Get(source, "directories"), yamldoc.Get(source, "files")))
		for _, pattern := range patterns {
			if node := yamldoc.Get(pattern, "path"); node != nil {
				prefix(node)
			}
		}
		if node := yamldoc.Get(source, "path"); node != nil {
			prefix(node)
		} else if ref == "" && len(patterns) == 0 {
			yamldoc.Set(source, yamldoc.Scalar(below), "path")
		}
	})
}

func moveValueFiles(set yamldoc.Document, top, below string) {
	yamldoc.Walk(yamldoc.Get(set.Node, "spec"), func(helm *yaml.Node) {
		for _, file := range yamldoc.Items(yamldoc.Get(helm, "valueFiles")) {
			if rest, found := strings.CutPrefix(file.Value, top); found {
				yamldoc.Set(file, yamldoc.Scalar(top+below+"/"+rest))
			}
		}
	})
}
