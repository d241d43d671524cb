package workflow

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// configWriter writes what a cluster remembers as a file of flags.
type configWriter struct {
	state    *record.State
	dir, top string
	root     *yaml.Node
	remarks  []string
}

// scalar returns a node with a comment. It is bare only where no reader of YAML could take it for anything else.
func scalar(value, comment string) *yaml.Node {
	node := yamldoc.Scalar(value)
	bare := &yaml.Node{Kind: yaml.ScalarNode, Value: value}
	if regexp.MustCompile(`^[a-z./][\w./-]*$`).MatchString(value) && yamldoc.Value(bare) == value {
		node.Style = 0
	}
	node.LineComment = oneLine(comment)
	return node
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (w *configWriter) origin(name string) string {
	return cmp.Or(w.state.Stored.Origins[name].From, unknownOrigin)
}

// list adds a key with some items, unless there are none.
func (w *configWriter) list(key, comment string, items ...*yaml.Node) {
	if len(items) > 0 {
		name := scalar(key, comment)
		w.root.Content = append(w.root.Content, name, &yaml.Node{Kind: yaml.SequenceNode, Content: items})
	}
}

// flag adds a key that a flag has given.
func (w *configWriter) flag(name string, values ...string) {
	var items []*yaml.Node
	for _, value := range values {
		items = append(items, scalar(value, ""))
	}
	if len(items) == 1 {
		items[0].LineComment = oneLine(w.origin("--" + name))
		w.root.Content = append(w.root.Content, scalar(name, ""), items[0])
	} else {
		w.list(name, w.origin("--"+name), items...)
	}
}

// path returns a relative one for what a clone would have too.
func (w *configWriter) path(name string) string {
	if inside, err := filepath.Rel(w.top, name); err != nil || !filepath.IsLocal(inside) {
		return name
	}
	relative, _ := filepath.Rel(w.dir, name) // Both are below top.
	return filepath.ToSlash(relative)
}

func (w *configWriter) settings() {
	if !w.state.Platform.Existing.On {
		w.flag("name", w.state.Platform.Name)
	}
	values := flagValues(target.Recorded(w.state.Record), w.state.Credentials)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		w.flag(name, strings.Fields(values[name])...)
		last := w.root.Content[len(w.root.Content)-1]
		if slices.Contains([]string{"port", "workers"}, name) || values[name] == "true" {
			last.Tag, last.Style = "", 0
		}
	}
}

func (w *configWriter) packages(reference []string) {
	var items []*yaml.Node
	selection := w.state.Selection
	for _, pkg := range w.state.Packages {
		byDefault := slices.Contains(reference, pkg.ID) && !selection.CoreOnly && !slices.Contains(selection.Without, pkg.ID)
		switch {
		case pkg.IsRepository() || pkg.Builtin && byDefault:
		case pkg.Builtin:
			items = append(items, scalar("builtin:"+pkg.ID, ""))
		case pkg.Remote():
			source, ref, _ := strings.Cut(pkg.Origin, "?")
			if yamldoc.IsYAML(pkg.Location) { // Its origin is the file's directory.
				source += "/" + path.Base(pkg.Location)
			}
			items = append(items, scalar(strings.TrimSuffix(source+"?"+ref, "?"), ""))
		default:
			items = append(items, scalar(w.path(pkg.Location), ""))
		}
	}
	w.list("package", "", items...)
}

func (w *configWriter) repositories() {
	options := w.state.Stored.Repositories
	var dirs, roots, urls []string
	for _, pkg := range w.state.Packages {
		if pkg.IsRepository() {
			dirs = append(dirs, w.path(pkg.Location))
		}
		for _, root := range options.Roots[pkg.ID] {
			roots = append(roots, w.path(filepath.Join(pkg.Location, root)))
		}
		for _, key := range options.URLs[pkg.ID] {
			urls = append(urls, w.path(pkg.Location)+"=https://"+key)
		}
	}
	pairs := func(values map[string]string) (all []string) {
		for key, value := range values {
			all = append(all, key+"="+value)
		}
		return sortedSet(all)
	}
	w.flag("repo", dirs...)
	w.flag("root", roots...)
	w.flag("repo-url", urls...)
	w.flag("skip", options.Skip...)
	if options.As != nil && *options.As != "" {
		w.flag("as", *options.As)
	}
	w.flag("cluster-label", pairs(options.Labels)...)
	w.flag("cluster-annotation", pairs(options.Annotations)...)
}

func (w *configWriter) values() {
	byPackage := map[string]any{}
	for id, values := range w.state.Stored.Values {
		byPackage[id] = values
	}
	var comment func(name string, node *yaml.Node)
	comment = func(name string, node *yaml.Node) {
		for key, value := range yamldoc.Pairs(node) {
			full := strings.TrimPrefix(name+"."+key.Value, ".")
			if value.Kind == yaml.MappingNode && len(value.Content) > 0 {
				comment(full, value)
			} else if value.LineComment = oneLine(w.origin(full)); value.Kind != yaml.ScalarNode {
				value.Style = yaml.FlowStyle
			}
		}
	}
	if node := yamldoc.NodeOf(byPackage); len(byPackage) > 0 {
		comment("", node)
		w.root.Content = append(w.root.Content, scalar("values", ""), node)
	}
}

// files names those whose content cannot stand in a file of flags.
func (w *configWriter) files() {
	state := w.state
	for _, one := range []struct {
		flag string
		used bool
	}{
		{"kind-config", state.Node.KindConfig != ""}, {"extra-ca", state.Credentials.Network.ExtraCA != ""},
		{"tls-cert", state.Credentials.OwnCertificate}, {"tls-key", state.Credentials.OwnCertificate},
	} {
		var paths []string
		for _, name := range state.Stored.Origins["--"+one.flag].Files {
			paths = append(paths, w.path(name))
		}
		if one.used && len(paths) == 0 {
			w.remarks = append(w.remarks, "An earlier run has given --"+one.flag+", whose path is not known: add it.")
		} else if one.used {
			w.flag(one.flag, paths...)
		}
	}
	var custom []*yaml.Node
	for _, component := range slices.Sorted(maps.Keys(state.Stored.Custom)) {
		origin := state.Stored.Origins["--package-custom-file "+component]
		for i, file := range state.Stored.Custom[component] {
			if i < len(origin.Files) {
				file.Name = w.path(origin.Files[i])
			}
			custom = append(custom, scalar(component+":"+file.Name, cmp.Or(origin.From, unknownOrigin)))
		}
	}
	w.list("package-custom-file", "", custom...)
}

func (w *configWriter) patches() {
	var items []*yaml.Node
	for _, file := range w.state.Stored.Patches {
		patches, _ := spec.DecodePatches(file.Name, file.Data) // A run has accepted them.
		for _, patch := range patches {
			item := nodeOfJSON(patch.Target)
			item = &yaml.Node{Kind: yaml.MappingNode, HeadComment: oneLine(patch.At.String()), Content: []*yaml.Node{
				scalar("target", ""), item, scalar("patch", ""), patch.Patch.YAML,
			}}
			if items = append(items, item); patch.Optional {
				yamldoc.Set(item, yamldoc.NodeOf(true), "optional")
			}
		}
	}
	w.list("patches", "", items...)
}

func (w *configWriter) images(installed *plan.Plan) {
	var items []*yaml.Node
	for _, image := range installed.Images {
		if image.Package != nil {
			continue
		}
		if from := w.state.Stored.Origins["--images"].Files; len(from) > 0 {
			image.Context = w.path(filepath.Join(filepath.Dir(from[0]), image.Context))
		}
		items = append(items, nodeOfJSON(image.Image))
		items[len(items)-1].HeadComment = oneLine(image.At.String())
	}
	w.list("images", "", items...)
}

func nodeOfJSON(value any) *yaml.Node {
	var fields map[string]any
	encoded, _ := json.Marshal(value) // These types have only strings.
	_ = json.Unmarshal(encoded, &fields)
	return yamldoc.NodeOf(fields)
}
