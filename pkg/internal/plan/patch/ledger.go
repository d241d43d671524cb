package patch

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Author is a package, and the place of one of its patches.
type Author struct {
	Package string
	At      problem.Place
}

// Conflict is a field that two packages set differently.
type Conflict struct {
	Field         string
	First, Second Author
}

// Ledger remembers which package changed each field of one document.
type Ledger struct {
	owners  map[string]Author
	applied []entry
}

type entry struct {
	by    Author
	patch *yaml.Node
}

// Record notes that a patch turned before into after, and returns what it took from other packages.
func (l *Ledger) Record(by Author, patch, before, after *yaml.Node) []Conflict {
	if l.owners == nil {
		l.owners = map[string]Author{}
	}
	fields := changedFields(before, after)
	conflicts := l.conflicts(by, fields)
	for _, field := range fields {
		l.owners[field] = by
	}
	l.applied = append(l.applied, entry{by, patch})
	return conflicts
}

// Verify finds the conflicts that Record cannot see: a package asked for the value that a field
// already had, and another changed it. Applying the first patch again would change it back.
func (l *Ledger) Verify(final *yaml.Node) []Conflict {
	var conflicts []Conflict
	for _, e := range l.applied {
		if again, err := Apply(final, assignments(e.patch)); err == nil {
			conflicts = append(conflicts, l.conflicts(e.by, changedFields(final, again))...)
		}
	}
	return conflicts
}

func (l *Ledger) conflicts(by Author, fields []string) []Conflict {
	for _, field := range fields {
		if owner, ok := l.owners[field]; ok && owner.Package != by.Package {
			return []Conflict{{Field: strings.TrimPrefix(field, "."), First: owner, Second: by}}
		}
	}
	return nil
}

// assignments returns the part of a patch that means the same when it is applied twice.
func assignments(patch *yaml.Node) *yaml.Node {
	if patch.Kind != yaml.SequenceNode {
		return patch
	}
	kept := *patch
	kept.Content = slices.DeleteFunc(slices.Clone(patch.Content), func(operation *yaml.Node) bool {
		op, path := yamldoc.String(operation, "op"), yamldoc.String(operation, "path")
		intoList := strings.Trim(path[strings.LastIndex(path, "/")+1:], "-0123456789") == ""
		return intoList || op != "replace" && op != "add"
	})
	return &kept
}

func changedFields(before, after *yaml.Node) []string {
	old, current := map[string]string{}, map[string]string{}
	flatten("", yamldoc.Value(before), old)
	flatten("", yamldoc.Value(after), current)
	changed := map[string]bool{}
	for _, fields := range []map[string]string{old, current} {
		for field := range fields {
			if old[field] != current[field] {
				changed[field] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(changed))
}

// flatten lists the leaves of a value. A list's item is known by its name or else by its content,
// never by its position, so that additions to a list do not touch each other.
func flatten(path string, value any, leaves map[string]string) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			flatten(path+"."+key, child, leaves)
		}
	case []any:
		for _, item := range value {
			mapping, _ := item.(map[string]any)
			if name, ok := mapping["name"].(string); ok {
				flatten(fmt.Sprintf("%s[%s]", path, name), item, leaves)
			} else {
				leaves[fmt.Sprintf("%s[%s]", path, asJSON(item))] = "present"
			}
		}
	default:
		leaves[path] = asJSON(value)
	}
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // yamldoc.Value gives only what JSON holds
	return string(text)
}
