package patch

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// List returns the list at a Crossplane field path. A last field that is missing or null becomes an empty list.
func List(node *yaml.Node, path string) (*yaml.Node, error) {
	segments, err := fieldpath.Parse(path)
	if err != nil {
		return nil, err
	}
	for i, segment := range segments {
		var next *yaml.Node
		if items := yamldoc.Items(node); segment.Type == fieldpath.SegmentIndex && segment.Index < uint(len(items)) {
			next = items[segment.Index]
		} else if segment.Type == fieldpath.SegmentField && node.Kind == yaml.MappingNode {
			if last := i == len(segments)-1; last && yamldoc.Value(yamldoc.Get(node, segment.Field)) == nil {
				yamldoc.Set(node, yamldoc.NodeOf([]any{}), segment.Field)
			}
			next = yamldoc.Get(node, segment.Field)
		}
		if node = next; node == nil {
			return nil, fmt.Errorf("it has no %s", segments[:i+1])
		}
	}
	if node.Kind != yaml.SequenceNode {
		return nil, fmt.Errorf("%s is not a list", path)
	}
	return node, nil
}

// Append adds a value to a list that does not have it yet.
func Append(list, value *yaml.Node) {
	want := yamldoc.Value(value)
	isEqual := func(item *yaml.Node) bool { return reflect.DeepEqual(yamldoc.Value(item), want) }
	if !slices.ContainsFunc(list.Content, isEqual) {
		list.Content = append(list.Content, yamldoc.NodeOf(want))
	}
}
