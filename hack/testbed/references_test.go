package testbed

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

// references returns the images, charts and Crossplane packages that a YAML file or Helm
// template names, each as "KIND REF", the way `testbed images` writes them.
func references(content []byte) []string {
	var found []string
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	for {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			found = append(found, templateImages(content)...)
			break
		}
		found = append(found, walk(document)...)
	}
	// What a substitution or a template fills in is checked where its value is written.
	found = slices.DeleteFunc(found, func(ref string) bool { return strings.Contains(ref, "{") })
	slices.Sort(found)
	return slices.Compact(found)
}

func templateImages(content []byte) []string {
	var found []string
	for _, match := range regexp.MustCompile(`(?m)^[\s-]*image: *["']?([^\s"']+)`).FindAllSubmatch(content, -1) {
		found = append(found, image(string(match[1])))
	}
	return found
}

func walk(value any) []string {
	var found []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, walk(item)...)
		}
	case map[string]any:
		found = named(value)
		for _, item := range value {
			found = append(found, walk(item)...)
		}
	}
	return found
}

// named returns what one mapping names by its own fields.
func named(fields map[string]any) []string {
	text := func(key string) string { s, _ := fields[key].(string); return s }
	switch {
	case text("image") != "":
		return []string{image(text("image"))}
	case text("repository") != "" && text("tag") != "": // Helm values
		return []string{image(strings.TrimPrefix(text("registry")+"/"+text("repository"), "/") + ":" + text("tag"))}
	case text("newTag") != "": // kustomize's images
		name := text("newName")
		if name == "" {
			name = text("name")
		}
		return []string{image(name + ":" + text("newTag"))}
	case text("repoURL") != "" && text("chart") != "": // an Application's source
		return []string{chart(text("repoURL"), text("chart"), text("targetRevision"))}
	case text("repo") != "" && text("name") != "": // kustomize's helmCharts
		return []string{chart(text("repo"), text("name"), text("version"))}
	case text("repository") != "" && text("name") != "": // a chart's dependencies
		return []string{chart(text("repository"), text("name"), text("version"))}
	case strings.HasPrefix(text("apiVersion"), "pkg.crossplane.io/"):
		spec, _ := fields["spec"].(map[string]any)
		if ref, ok := spec["package"].(string); ok {
			return []string{"package " + ref}
		}
	}
	return nil
}

// image spells out what a container engine assumes of a short name.
func image(ref string) string {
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
	return "image " + ref
}

func chart(repository, name, version string) string {
	if !strings.Contains(repository, "://") {
		repository = "oci://" + repository
	}
	return "chart " + strings.TrimSuffix(repository, "/") + "/" + name + ":" + version
}

func TestReferences(t *testing.T) {
	for content, want := range map[string][]string{
		"a: [{image: redis}]\n---\nimage: x/y:1":                        {"image docker.io/library/redis:latest", "image docker.io/x/y:1"},
		"image: {registry: quay.io, repository: a/b, tag: v1}":          {"image quay.io/a/b:v1"},
		"images: [{name: a, newName: ghcr.io/b, newTag: v2}]":           {"image ghcr.io/b:v2"},
		"{repoURL: 'https://a.io/', chart: b, targetRevision: 1.2.3}":   {"chart https://a.io/b:1.2.3"},
		"{repoURL: a.io/x, chart: b, targetRevision: 1.2.3}":            {"chart oci://a.io/x/b:1.2.3"},
		"helmCharts: [{repo: 'https://a.io', name: b}, {name: local}]":  {"chart https://a.io/b:"},
		"{apiVersion: pkg.crossplane.io/v1, spec: {package: a.io/b:1}}": {"package a.io/b:1"},
		"{{ if .a }}\n- image: a.io/b:1\n- image: {{ .c }}\n{{ end }}":  {"image a.io/b:1"},
		"image: ${values.image}":                                        {},
	} {
		if diff := cmp.Diff(want, references([]byte(content))); diff != "" {
			t.Errorf("%s:\n%s", content, diff)
		}
	}
}
