package retag

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func isKustomization(doc yamldoc.Document) bool {
	return IsKustomization(doc.File)
}

// IsKustomization reports whether kustomize reads a file of this name.
func IsKustomization(file string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, filepath.Base(file))
}

// kustomization edits the entries of images. It adds some where objects come from a chart or from elsewhere,
// which no edit of a file reaches.
func (e *editor) kustomization(node *yaml.Node) {
	entries := yamldoc.Items(yamldoc.Get(node, "images"))
	lacking := maps.Clone(e.tags)
	for _, entry := range entries {
		from := yamldoc.String(entry, "name")
		name, _ := Split(from)
		delete(lacking, name)
		if tag := e.tags.of(cmp.Or(yamldoc.String(entry, "newName"), from)); tag != "" {
			e.set(entry, tag, "newTag")
			yamldoc.Delete(entry, "digest", "tagSuffix")
		}
	}
	if !readsElsewhere(node) || len(lacking) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(lacking)) {
		entries = append(entries, yamldoc.NodeOf(map[string]any{"name": name, "newTag": lacking[name]}))
	}
	yamldoc.Set(node, &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Content: entries}, "images")
	e.changed = true
}

func readsElsewhere(kustomization *yaml.Node) bool {
	isRemote := func(item *yaml.Node) bool {
		return strings.Contains(item.Value, ":") || strings.HasPrefix(item.Value, "github.com/")
	}
	return yamldoc.Get(kustomization, "helmCharts") != nil ||
		slices.ContainsFunc([]string{"resources", "bases", "components"}, func(key string) bool {
			return slices.ContainsFunc(yamldoc.Items(yamldoc.Get(kustomization, key)), isRemote)
		})
}

// override edits one of an Application's kustomize.images, which is [OLD=]NAME[:TAG].
func (e *editor) override(node *yaml.Node) {
	start := strings.Index(node.Value, "=") + 1
	if name, _ := cut(node.Value[start:]); e.tags.of(name) != "" {
		e.set(node, node.Value[:start]+name+":"+e.tags.of(name))
	}
}
