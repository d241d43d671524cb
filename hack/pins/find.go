// Package pins finds the images, charts and Crossplane packages that the project names, and asks their
// registries about them.
package pins

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// CoreDir holds the core's manifests. It is relative to the repository's root.
const CoreDir = "pkg/internal/plan/core/manifests"

// Kind is the sort of thing that is pinned, as `testbed images` writes it.
type Kind string

// The kinds.
const (
	Image   Kind = "image"
	Chart   Kind = "chart"
	Package Kind = "package"
	// built is an image that a package makes from source, and that no registry need have.
	built Kind = "built"
)

// Pin is one version of something that is published.
type Pin struct {
	Kind Kind
	// Ref is a full image name or, for a chart, REPOSITORY/NAME:VERSION with the scheme https or oci.
	Ref string
}

func (p Pin) String() string { return string(p.Kind) + " " + p.Ref }

// InDir returns the pins of the manifests, charts, templates and Dockerfiles at or under a directory.
func InDir(dir string) ([]Pin, error) {
	var found []Pin
	err := filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		extensions := []string{".yaml", ".yml", ".json", ".tmpl", ".tpl"}
		isManifest := slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
		isDockerfile := filepath.Base(name) == "Dockerfile"
		if err != nil || entry.IsDir() || !isManifest && !isDockerfile {
			return err
		}
		content, err := os.ReadFile(name)
		if isDockerfile {
			found = append(found, matches(`(?m)^FROM +(\S+:\S+)`, content)...)
		} else {
			found = append(found, In(content)...)
		}
		return err
	})
	return sorted(slices.DeleteFunc(slices.Clone(found), func(pin Pin) bool {
		return slices.Contains(found, Pin{built, pin.Ref}) || strings.HasSuffix(pin.Ref, ":idp-unbuilt")
	})), err
}

// In returns the pins of a YAML stream or a Helm template.
func In(content []byte) []Pin {
	var found []Pin
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil { // A template is not YAML until it is rendered.
			found = append(found, matches(`(?m)^[\s-]*image: *["']?([^\s"']+)`, content)...)
			break
		}
		found = append(found, walk(document)...)
	}
	// What a substitution or a template fills in is found where its value is written.
	return sorted(slices.DeleteFunc(found, func(pin Pin) bool { return strings.Contains(pin.Ref, "{") }))
}

func sorted(pins []Pin) []Pin {
	slices.SortFunc(pins, func(a, b Pin) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(pins)
}

func matches(pattern string, content []byte) []Pin {
	var found []Pin
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(content, -1) {
		found = append(found, image(string(match[1])))
	}
	return found
}

func walk(value any) []Pin {
	var found []Pin
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, walk(item)...)
		}
	case map[string]any:
		if value["kind"] == "CustomResourceDefinition" { // Its schema's defaults and examples are not pulled.
			return nil
		}
		found = named(value)
		for _, item := range value {
			found = append(found, walk(item)...)
		}
	}
	return found
}

// named returns what one mapping names by its own fields.
func named(fields map[string]any) []Pin {
	text := func(key string) string { s, _ := fields[key].(string); return s }
	switch {
	case text("image") != "":
		return []Pin{image(text("image"))}
	case text("repository") != "" && text("tag") != "": // Helm values
		return []Pin{image(strings.TrimPrefix(text("registry")+"/"+text("repository"), "/") + ":" + text("tag"))}
	case text("name") != "" && text("context") != "": // a package's images
		return []Pin{{built, image(text("name")).Ref}}
	case text("newTag") != "": // kustomize's images
		return []Pin{image(cmp.Or(text("newName"), text("name")) + ":" + text("newTag"))}
	case text("repoURL") != "" && text("chart") != "": // an Application's source
		return []Pin{chart(text("repoURL"), text("chart"), text("targetRevision"))}
	case text("repo") != "" && text("name") != "": // kustomize's helmCharts
		return []Pin{chart(text("repo"), text("name"), text("version"))}
	case text("repository") != "" && text("name") != "": // a chart's dependencies
		return []Pin{chart(text("repository"), text("name"), text("version"))}
	case strings.HasPrefix(text("apiVersion"), "pkg.crossplane.io/"):
		spec, _ := fields["spec"].(map[string]any)
		if ref, ok := spec["package"].(string); ok {
			return []Pin{{Package, ref}}
		}
	}
	return nil
}

// image spells out what a container engine assumes of a short name.
func image(ref string) Pin {
	host, _, hasPath := strings.Cut(ref, "/")
	switch {
	case !hasPath:
		ref = "docker.io/library/" + ref
	case !strings.ContainsAny(host, ".:"):
		ref = "docker.io/" + ref
	}
	if !strings.Contains(ref[strings.LastIndex(ref, "/"):], ":") {
		ref += ":latest"
	}
	return Pin{Image, ref}
}

func chart(repository, name, version string) Pin {
	if !strings.Contains(repository, "://") {
		repository = "oci://" + repository
	}
	return Pin{Chart, strings.TrimSuffix(repository, "/") + "/" + name + ":" + version}
}
