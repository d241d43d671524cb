package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

const configFile = "idpbuilder.yaml"

// configKeys returns the flags that describe a platform, and so may stand in a file. Those that destroy
// something, or open the machine to the network, are left to be typed: a file may come with a clone.
func configKeys() []string {
	return []string{"package", "package-dir", "set", "values", "patch", "package-custom-file", "without", "core-only", "name",
		"host", "port", "protocol", "use-path-routing", "ingress-host-name", "external-url", "dev-password",
		"kube-version", "workers", "extra-ports", "kind-config", "timeout", "grace-period",
		"tls-cert", "tls-key", "extra-ca", "registry-mirror"}
}

// kindOnlyKeys are passed over with --kube-context. They shape a kind cluster, or are safe only on one's own machine.
func kindOnlyKeys() []string {
	return []string{"name", "kube-version", "workers", "extra-ports", "kind-config", "registry-mirror", "dev-password"}
}

// readConfig sets the flags that the command line left alone from the file of flags.
func (f *requestFlags) readConfig() (problems problem.List) {
	name := configFile
	if f.flags.Changed("config") {
		name = f.config
	}
	data, err := os.ReadFile(name)
	if name == "" || errors.Is(err, fs.ErrNotExist) && !f.flags.Changed("config") {
		return nil
	} else if err != nil {
		problems.Errorf(problem.Place{File: "--config"}, "%v", err)
		return problems
	}
	typed := map[string]bool{"name": f.flags.Changed("build-name")}
	f.flags.Visit(func(flag *pflag.Flag) { typed[flag.Name] = true })
	// Packages and values from both add up, and those typed come last, so that they win.
	packages, set, values := f.request.Packages, f.request.Set, f.request.ValuesFiles
	f.request.Packages, f.request.Set, f.request.ValuesFiles = nil, nil, nil
	additive := []string{"package", "package-dir", "set", "values"}

	docs, problems := yamldoc.Decode(name, data)
	for _, doc := range docs {
		if doc.Node.Kind != yaml.MappingNode {
			problems.Errorf(doc.At(nil), "write each flag of create as a key, such as `port: 9443`")
		}
		for key, value := range yamldoc.Pairs(doc.Node) {
			switch flag := key.Value; {
			case !slices.Contains(configKeys(), flag):
				problems.Errorf(doc.At(key), "%q is not a flag that this file can hold%s", flag, problem.Suggest(flag, configKeys()))
			case f.request.Context != "" && slices.Contains(kindOnlyKeys(), flag):
			case f.flags.Lookup(flag) != nil && (!typed[flag] || slices.Contains(additive, flag)):
				problems.Add(f.setFrom(doc, flag, value))
			}
		}
	}
	f.request.Packages, f.request.Set = append(f.request.Packages, packages...), append(f.request.Set, set...)
	f.request.ValuesFiles = append(f.request.ValuesFiles, values...)
	return problems
}

func (f *requestFlags) setFrom(doc yamldoc.Document, flag string, value *yaml.Node) (problems problem.List) {
	items := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	var texts []string
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			problems.Errorf(doc.At(item), "%s takes a value, or a list of values, as on the command line", flag)
		} else if _, isBool := yamldoc.Value(item).(bool); isBool && f.flags.Lookup(flag).Value.Type() == "bool" {
			texts = append(texts, fmt.Sprint(yamldoc.Value(item)))
		} else if item.Tag != "!!null" {
			texts = append(texts, anchored(filepath.Dir(doc.File), flag, item.Value))
		}
	}
	if flag == "extra-ports" {
		texts = []string{strings.Join(texts, ",")}
	}
	for _, text := range texts {
		if err := f.flags.Set(flag, text); err != nil {
			problems.Errorf(doc.At(value), "%q is not a %s, which %s takes", text, f.flags.Lookup(flag).Value.Type(), flag)
		}
	}
	return problems
}

// anchored makes a path in the file relative to the file.
func anchored(dir, flag, text string) string {
	if slices.Contains([]string{"tls-cert", "tls-key", "extra-ca"}, flag) && text != "" && !filepath.IsAbs(text) && !strings.HasPrefix(text, "~/") {
		return filepath.Join(dir, text)
	}
	prefix := ""
	if component, file, found := strings.Cut(text, ":"); found && flag == "package-custom-file" {
		prefix, text = component+":", file
	} else if !slices.Contains([]string{"package", "package-dir", "values", "patch", "kind-config"}, flag) {
		return text
	}
	if ref, err := fetch.Parse(text); err == nil && ref.Path != "" && !filepath.IsAbs(ref.Path) {
		text = filepath.Join(dir, ref.Path)
	}
	return prefix + text
}
