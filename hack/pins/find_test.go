package pins

import (
	"fmt"
	"strings"
	"testing"
)

func TestIn(t *testing.T) {
	for _, test := range []struct{ content, want string }{
		{"a: [{image: redis}]\n---\nimage: x/y:1", "[image docker.io/library/redis:latest image docker.io/x/y:1]"},
		{"image: {registry: quay.io, repository: a/b, tag: v1}", "[image quay.io/a/b:v1]"},
		{"images: [{name: a, newName: ghcr.io/b, newTag: v2}]", "[image ghcr.io/b:v2]"},
		{"{repoURL: 'https://a.io/', chart: b, targetRevision: 1.2.3}", "[chart https://a.io/b:1.2.3]"},
		{"{repoURL: a.io/x, chart: b, targetRevision: 1.2.3}", "[chart oci://a.io/x/b:1.2.3]"},
		{"helmCharts: [{repo: 'https://a.io', name: b}, {name: local}]", "[chart https://a.io/b:]"},
		{"{apiVersion: pkg.crossplane.io/v1, spec: {package: a.io/b:1}}", "[package a.io/b:1]"},
		{"{{ if .a }}\n- image: a.io/b:1\n- image: {{ .c }}\n{{ end }}", "[image a.io/b:1]"},
		{"image: ${values.image}", "[]"},
		{"{kind: CustomResourceDefinition, spec: {default: {image: a.io/b:1}}}", "[]"},
	} {
		if got := fmt.Sprint(In([]byte(test.content))); got != test.want {
			t.Errorf("%s: got %s, want %s", test.content, got, test.want)
		}
	}
}

func TestAnImageThatIsBuiltPinsItsBase(t *testing.T) {
	found, err := InDir("../../examples/shop")
	text := fmt.Sprint(found)
	if err != nil || strings.Contains(text, "shop-web") || !strings.Contains(text, "library/python:") {
		t.Errorf("found %s, %v", text, err)
	}
}
