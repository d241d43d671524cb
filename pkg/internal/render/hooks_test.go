package render

import "testing"

func TestHelmTestsAreSetApart(t *testing.T) {
	hook := func(name, annotations string) string {
		return configMap(name) + "  annotations: {" + annotations + "}\n"
	}
	output, err := local(t, files{
		"Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"templates/a.yaml": hook("test", "helm.sh/hook: test"),
		"templates/b.yaml": hook("old", "helm.sh/hook: test-success"),
		"templates/c.yaml": hook("both", "helm.sh/hook: 'post-install, test'"),
		"templates/d.yaml": hook("argo", "helm.sh/hook: test, argocd.argoproj.io/hook: PostSync"),
		"templates/e.yaml": hook("install", "helm.sh/hook: pre-install"),
	}).Manifests(t.Context(), app(t, "{repoURL: local}"))
	must(t, err)
	equal(t, names(output.Documents), "both argo install")
	equal(t, names(output.Tests), "test old both argo")
}
