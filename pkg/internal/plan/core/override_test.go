package core

import (
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func TestOverrideReplacesAddsAndKeepsEssentials(t *testing.T) {
	const file = "\ufeff" + `apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm}
data:
  url: {{ .Protocol }}://{{ .IngressHost }}:{{ .Port }}{{ if and .UsePathRouting (eq .Port "8080") }}/x{{ end }}
  ca: |
    {{ .SelfSignedCert | indentNewLines 4 }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}}
---
{apiVersion: v1, kind: Secret, metadata: {name: mine}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: other}}
`
	before := objectsOf(t, ArgoCD, proxied())
	objects, problems := Override(before, ArgoCD, "f", []byte(file), proxied(), credentials.Placeholder())
	if len(problems) > 0 || len(objects) != len(before)+2 || objects[1].Name() != "other" || objects[1].Namespace() != "" {
		t.Fatalf("got %d objects from %d, and %v", len(objects), len(before), problems)
	}
	for _, test := range []struct{ kind, name, path, want string }{
		{"ConfigMap", "argocd-cm", "data url", "http://localhost:8080/x"},
		{"ConfigMap", "argocd-cm", "data ca", string(credentials.Placeholder().CACert)},
		{"ConfigMap", "argocd-cm", "data accounts.developer", ""},
		{"ConfigMap", "argocd-cm", "data kustomize.buildOptions", "--enable-helm"},
		{"ConfigMap", "argocd-cm", "data application.resourceTrackingMethod", "annotation"},
		{"ConfigMap", "argocd-cm", "metadata labels app.kubernetes.io/part-of", "argocd"},
		{"ConfigMap", "argocd-cmd-params-cm", "data controller.resource.health.persist", "true"},
		{"ConfigMap", "argocd-cmd-params-cm", "data server.basehref", "/argocd"},
		{"Secret", "mine", "metadata namespace", "argocd"},
	} {
		object := find(t, objects, test.kind, test.name)
		if got := yamldoc.String(object.Node, strings.Fields(test.path)...); got != test.want {
			t.Errorf("%s %s: got %q, want %q", test.name, test.path, got, test.want)
		}
	}
}

func TestOverrideProblems(t *testing.T) {
	for _, test := range []struct {
		component, file string
		severity        problem.Severity
		want            string
	}{
		{ArgoCD, "\n{{ .Hosts }}",
			problem.Error, `f:2: in this Go template: there is no field .Hosts (did you mean "Host"?)`},
		{ArgoCD, "{{ if }}", problem.Error, "f:1: in this Go template"},
		{ArgoCD, "{{ indentNewLines -1 .Host }}", problem.Error, "the width must be"},
		{ArgoCD, `{{ range 99 }}{{ printf "%999999s" "" }}{{ end }}`, problem.Error, "larger than 16 MiB"},
		{ArgoCD, "{{ if .Host }}{{ range 100000000000 }}{{ end }}{{ end }}", problem.Error, "not done after"},
		{ArgoCD, `{{ define "a" }}{{ if lt (len .) 60 }}{{ template "a" print . "x" }}{{ template "a" print . "y" }}` +
			`{{ end }}{{ end }}{{ template "a" "" }}`, problem.Error, "not done after"},
		{ArgoCD, `{{ $a := "a" }}{{ range 60 }}{{ $a = print $a $a }}{{ end }}`, problem.Error, "larger than 16 MiB"},
		{ArgoCD, "kind: Secret", problem.Error, "f:1: not a Kubernetes object"},
		{ArgoCD, "- a", problem.Error, "f:1: not a Kubernetes object"},
		{ArgoCD, "", problem.Warning, "holds no object"},
		{ArgoCD, "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}, data: {kustomize.buildOptions: x}}",
			problem.Warning, "lacks --enable-helm"},
		{Ingress, "{apiVersion: v1, kind: ConfigMap, metadata: {name: ingress-nginx-controller}}",
			problem.Warning, "is Traefik"},
		{Ingress, "{apiVersion: apps/v1, kind: Deployment, metadata: {name: ingress-nginx-controller}, " +
			"spec: {args: [/nginx-ingress-controller]}}", problem.Warning, "is Traefik"},
		{Gitea, "{apiVersion: v1, kind: Secret, metadata: {name: my-gitea-init}}", problem.Warning, "my-gitea-inline-config"},
	} {
		p := settings.Default()
		objects := objectsOf(t, test.component, p)
		_, problems := Override(objects, test.component, "f", []byte(test.file), p, credentials.Placeholder())
		if len(problems) != 1 || problems[0].Severity != test.severity || !strings.Contains(problems[0].String(), test.want) {
			t.Errorf("%q: got %v, want the %s %q", test.file, problems, test.severity, test.want)
		}
	}
}
