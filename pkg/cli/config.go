package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

const configName = "idpbuilder.yaml"

// configKeys returns the flags that describe a platform, and so may stand in a file. Those that destroy
// something, or open the machine to the network, are left to be typed: a file may come with a clone.
func configKeys() []string {
	return append(slices.Concat(kindOnlyKeys(), repoKeys()),
		"package", "package-dir", "set", "values", "patch", "package-custom-file", "without", "core-only",
		"host", "port", "protocol", "use-path-routing", "ingress-host-name", "external-url",
		"timeout", "grace-period", "tls-cert", "tls-key", "extra-ca", "ignore")
}

// kindOnlyKeys are passed over with --kube-context. They shape a kind cluster, or are safe only on one's own machine.
func kindOnlyKeys() []string {
	return []string{"name", "kube-version", "workers", "extra-ports", "kind-config", "registry-mirror", "dev-password"}
}

// additiveKeys add to what is typed, where the others give way to it.
func additiveKeys() []string { return []string{"package", "package-dir", "set", "values", "ignore"} }

// configPlaces returns where the file of flags may be, nearest first: in the current directory, and in those above it
// up to the root of its Git repository. Outside a repository, a file further up could be anyone's.
func configPlaces() []string {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // so that it has the parents that ".." leads to
	}
	places := []string{configName}
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return places
		} else if dir == filepath.Dir(dir) {
			break
		}
		places = append(places, filepath.Join("..", places[len(places)-1]))
	}
	return places[:1]
}

// findConfig returns the nearest file of flags, even one that cannot be read, or nothing.
func findConfig() string {
	for _, path := range configPlaces() {
		if _, err := os.Lstat(path); err == nil {
			return path
		}
	}
	return ""
}

// config is a file of flags.
type config struct {
	path string
	data []byte
	keys []configKey
	// holds has those of its keys that are no flags, and that planning reads: patches, images and a mapping of values.
	holds []string
	// applied are the values that flags have taken.
	applied []configValue
}

type configKey struct {
	flag  string
	at    problem.Place
	items []*yaml.Node
}

type configValue struct {
	flag, text string
	at         problem.Place
}

// readConfig checks all that holds for every command: the syntax, the keys, and the values' shapes.
// The text comes from the file from, which is path itself or a copy of it.
func readConfig(path, from string) (c config, problems problem.List) {
	data, err := os.ReadFile(from)
	if c = (config{path: path, data: data}); err != nil {
		problems.Errorf(problem.Place{}, "reading the file of flags: %v", err)
		return c, problems
	}
	docs, problems := yamldoc.Decode(path, data)
	for _, doc := range docs {
		if doc.Node.Kind != yaml.MappingNode {
			problems.Errorf(doc.At(nil), "write each flag of create as a key, such as `port: 9443`")
		}
		for key, value := range yamldoc.Pairs(doc.Node) {
			flag, items := key.Value, []*yaml.Node{value}
			if value.Kind == yaml.SequenceNode {
				items = value.Content
			}
			if value.Kind == yaml.MappingNode && (flag == "cluster-label" || flag == "cluster-annotation") {
				items = pairsAsItems(value)
			}
			switch {
			case (flag == "patches" || flag == "images") && value.Kind == yaml.SequenceNode,
				flag == "values" && value.Kind == yaml.MappingNode:
				c.holds = append(c.holds, flag)
			case flag == "images":
				problems.Errorf(doc.At(key), "images takes a list, of which each entry has a name and a context")
			case flag == "patches":
				problems.Errorf(doc.At(key), "patches takes a list, of which each entry has a target and a patch")
			case !slices.Contains(configKeys(), flag):
				problems.Errorf(doc.At(key), "%q is not a flag that this file can hold%s",
					flag, problem.Suggest(flag, append(configKeys(), "images", "patches")))
			case slices.ContainsFunc(items, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }):
				problems.Errorf(doc.At(key), "%s takes a value, or a list of values, as on the command line", flag)
			default:
				items = slices.DeleteFunc(items, func(item *yaml.Node) bool { return item.Tag == "!!null" })
				c.keys = append(c.keys, configKey{flag, doc.At(key), items})
			}
		}
	}
	return c, problems
}

// inline returns the file itself if it holds a key that planning reads, or nil.
func (c *config) inline(key string) *workflow.File {
	if !slices.Contains(c.holds, key) {
		return nil
	}
	return &workflow.File{Name: c.path, Data: c.data}
}

// pairsAsItems returns a mapping as KEY=VALUE for each key. A value that is no scalar is left for the caller to refuse.
func pairsAsItems(mapping *yaml.Node) (items []*yaml.Node) {
	for key, value := range yamldoc.Pairs(mapping) {
		item := *value
		item.Tag, item.Value = "!!str", key.Value+"="+value.Value
		items = append(items, &item)
	}
	return items
}

// isTyped reports whether a flag has been given, under any of its names.
func isTyped(flags *pflag.FlagSet, name string) bool {
	return flags.Changed(name) || name == "name" && flags.Changed("build-name")
}

// apply sets those of the named flags that exist, and that the command line leaves to the file.
func (c *config) apply(flags *pflag.FlagSet, names []string) (problems problem.List) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return flags.Lookup(name) == nil ||
			isTyped(flags, name) && !slices.Contains(additiveKeys(), name) ||
			flags.Changed("kube-context") && slices.Contains(kindOnlyKeys(), name)
	})
	for _, key := range c.keys {
		if !slices.Contains(names, key.flag) {
			continue
		}
		kind := flags.Lookup(key.flag).Value.Type()
		for _, value := range c.valuesOf(key, kind) {
			if _, again := c.place(key.flag); again && !isRepeatable(kind) {
				problems.Errorf(value.at, "%s takes one value, and %q is a second", key.flag, value.text)
			} else if err := flags.Set(key.flag, value.text); err != nil {
				problems.Errorf(value.at, "%q is not a %s, which %s takes", value.text, kind, key.flag)
			} else {
				c.applied = append(c.applied, value)
			}
		}
	}
	return problems
}

func isRepeatable(kind string) bool {
	return slices.Contains([]string{"stringArray", "stringSlice", sources{}.Type()}, kind)
}

// valuesOf returns a key's values as they would be typed.
func (c *config) valuesOf(key configKey, kind string) (values []configValue) {
	var texts []string
	for _, item := range key.items {
		text := relativeTo(filepath.Dir(c.path), key.flag, item.Value)
		if yes, isBool := yamldoc.Value(item).(bool); isBool && kind == "bool" {
			text = fmt.Sprint(yes) // YAML has more spellings than a flag
		}
		texts = append(texts, text)
		values = append(values, configValue{key.flag, text, problem.Place{File: c.path, Line: item.Line}})
	}
	if key.flag == "extra-ports" { // which is a list, in one value
		return []configValue{{key.flag, strings.Join(texts, ","), key.at}}
	}
	return values
}

// place returns where the file first gives a flag, if the flag took that value.
func (c *config) place(flag string) (problem.Place, bool) {
	for _, value := range c.applied {
		if value.flag == flag {
			return value.at, true
		}
	}
	return problem.Place{}, false
}

// relativeTo makes a path in the file relative to the file's directory. Other values stay as they are.
func relativeTo(dir, flag, text string) string {
	switch flag {
	case "tls-cert", "tls-key", "extra-ca":
		if text != "" && !filepath.IsAbs(text) && !strings.HasPrefix(text, "~/") {
			return filepath.Join(dir, text)
		}
	case "package-custom-file":
		if component, file, found := strings.Cut(text, ":"); found {
			return component + ":" + relativeTo(dir, "patch", file)
		}
	case "repo-url":
		if repo, url, found := strings.Cut(text, "="); found && !strings.Contains(repo, "://") {
			return relativeTo(dir, "repo", repo) + "=" + url
		}
	case "root": // which may also be from the top of a repository elsewhere
		if _, err := os.Stat(filepath.Join(dir, text)); err == nil && text != "" {
			return filepath.Join(dir, text)
		}
	case "package", "package-dir", "values", "patch", "kind-config", "repo":
		if ref, err := fetch.Parse(text); err == nil && ref.Path != "" && !filepath.IsAbs(ref.Path) {
			return filepath.Join(dir, ref.Path)
		}
	}
	return text
}
