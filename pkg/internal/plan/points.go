package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/patch"
)

// point adds a value to one list.
type point func(value *yaml.Node) error

// points returns the lists that the core and the packages offer, by PACKAGE/NAME.
func (c *composer) points() map[string][]point {
	points := map[string][]point{"argocd/rbac-policy": {c.settingPoint("argocd-rbac-cm", "policy.csv", appendLine)}}
	lists := []string{"resource.exclusions", "resource.inclusions", "resource.links", "application.links", "project.links"}
	for _, key := range lists {
		points["argocd/"+strings.ReplaceAll(key, ".", "-")] = []point{c.settingPoint("argocd-cm", key, appendItem)}
	}
	for _, pkg := range c.plan.Packages {
		for _, offered := range pkg.Spec.ExtensionPoints {
			name := pkg.Name + "/" + offered.Name
			offered.Target.Package = cmp.Or(offered.Target.Package, pkg.ID)
			docs := c.documents.edit(offered.Target)
			if len(docs) == 0 {
				c.problems.Errorf(offered.At, "the extension point %s matches no %s", offered.Name, offered.Target)
			}
			for _, doc := range docs {
				list, err := patch.List(doc.Node, offered.Path)
				if err != nil {
					c.problems.Errorf(offered.At, "the extension point %s does not fit %s %s: %v",
						offered.Name, doc.Kind(), doc.Name(), err)
					continue
				}
				points[name] = append(points[name], func(value *yaml.Node) error { patch.Append(list, value); return nil })
			}
		}
	}
	return points
}

func (c *composer) extend(points map[string][]point, extension spec.Extension) {
	owner, _, _ := strings.Cut(extension.Point, "/")
	absent := !isCore(owner) && !slices.ContainsFunc(c.plan.Packages, func(pkg *Package) bool { return pkg.ID == owner })
	switch {
	case points[extension.Point] != nil || absent && extension.Optional:
	case absent:
		c.problems.Errorf(extension.At,
			"extends %q, and the package %s is not there: add it to requires, or say optional: true", extension.Point, owner)
	default:
		hint := problem.Suggest(extension.Point, slices.Collect(maps.Keys(points)))
		c.problems.Errorf(extension.At, "extends %q: no such point%s", extension.Point, hint)
	}
	for _, add := range points[extension.Point] {
		if err := add(extension.Value.YAML); err != nil {
			c.problems.Errorf(extension.At, "extends %q: %v", extension.Point, err)
		}
	}
}

// settingPoint offers a list that Argo CD keeps as text in a ConfigMap.
func (c *composer) settingPoint(configMap, key string, add func(text string, value *yaml.Node) (string, error)) point {
	return func(value *yaml.Node) error {
		for _, doc := range c.documents.edit(spec.Target{Package: core.ArgoCD, Kind: "ConfigMap", Name: configMap}) {
			text, err := add(yamldoc.String(doc.Node, "data", key), value)
			if err != nil {
				return err
			}
			yamldoc.Set(doc.Node, yamldoc.Scalar(text), "data", key)
		}
		return nil
	}
}

func appendLine(text string, value *yaml.Node) (string, error) {
	line := strings.TrimSpace(value.Value)
	if value.Kind != yaml.ScalarNode || strings.ContainsAny(line, "\r\n") {
		return "", errors.New("the value must be one line of policy, such as `g, my-group, role:readonly`")
	}
	if slices.Contains(strings.Split(text, "\n"), line) {
		return text, nil
	}
	return strings.TrimLeft(strings.TrimRight(text, "\n")+"\n"+line+"\n", "\n"), nil
}

func appendItem(text string, value *yaml.Node) (string, error) {
	docs, problems := yamldoc.Decode("", []byte(cmp.Or(strings.TrimSpace(text), "[]")))
	if value.Kind != yaml.MappingNode {
		return "", errors.New("the value must be a mapping, as one item of that list in argocd-cm")
	}
	if len(problems) > 0 || len(docs) != 1 || docs[0].Node.Kind != yaml.SequenceNode {
		return "", fmt.Errorf("argocd-cm holds %.40q there, which is not a YAML list", text)
	}
	docs[0].Node.Style = 0
	patch.Append(docs[0].Node, value)
	out, err := yamldoc.Encode(docs...)
	return string(out), err
}
