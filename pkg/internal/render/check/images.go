package check

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/retag"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

const (
	ruleImageTag    = "image-tag"
	ruleUnusedImage = "unused-image"
)

// Images finds the containers of a published tree that would not run the images which are built for them.
// pushed says that a registry will have those.
func Images(p *plan.Plan, rendered tree.Tree, pushed bool) (problems problem.List) {
	used, unknown := map[string]bool{}, false
	for _, app := range rendered {
		unknown = unknown || app.Skipped+app.Excluded != "" || app.Problems.Err() != nil
		pinned := slices.ContainsFunc(app.Sources(), func(source *yaml.Node) bool {
			return p.Pins(yamldoc.String(source, "repoURL"), yamldoc.String(source, "targetRevision"))
		})
		if pinned || app.Excluded != "" {
			continue
		}
		tags := p.Tags(app.Package)
		for _, object := range app.Objects {
			yamldoc.Walk(object.Node, func(node *yaml.Node) {
				name, _ := retag.Split(node.Value)
				used[name] = used[name] || tags[name] != "" && node.Value == name+":"+tags[name]
				for _, key := range []string{"containers", "initContainers"} {
					for _, container := range yamldoc.Items(yamldoc.Get(node, key)) {
						name, _ := retag.Split(yamldoc.String(container, "image"))
						used[name] = used[name] || tags[name] != ""
						if fault := containerFault(container, tags, pushed); fault != "" {
							problems.Rule(ruleImageTag).Errorf(app.At(nil), "%s %s of Application %s %s",
								object.Kind(), object.Name(), app.Name(), fault)
						}
					}
				}
			})
		}
	}
	for _, image := range p.Images {
		if image.Dir != "" && !used[image.Name] && !unknown {
			problems.Rule(ruleUnusedImage).Warnf(image.At,
				"nothing that is deployed names the image %s: write its name as the manifests do", image.Name)
		}
	}
	return problems
}

func containerFault(container *yaml.Node, tags retag.Tags, pushed bool) string {
	image := yamldoc.String(container, "image")
	switch name, tag := retag.Split(image); {
	case tags[name] == "":
	case tag != tags[name]:
		return fmt.Sprintf("would run %s, and not the image that is built: its tag is set where idpbuilder cannot "+
			"replace it, so write it in a manifest, a chart of your own or a kustomization", image)
	case !pushed && yamldoc.String(container, "imagePullPolicy") == "Always":
		return fmt.Sprintf("would ask a registry for %s, which only the nodes have: "+
			"give it imagePullPolicy: IfNotPresent", name)
	}
	return ""
}
