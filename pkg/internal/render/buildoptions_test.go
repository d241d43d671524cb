package render

import "testing"

func TestBuildOptions(t *testing.T) {
	contents := echo("helm/charts/c/", "c", "1.0.0", files{
		"helm/charts/c/values.yaml": "",
		"a.yaml":                    configMap("above"),
		"above/kustomization.yaml":  "resources: [../a.yaml]",
		"helm/kustomization.yaml":   "helmCharts: [{name: c, releaseName: r}]",
		"plugin/kustomization.yaml": "generators: [g.yaml]",
		"plugin/g.yaml":             "{apiVersion: viaduct.ai/v1, kind: ksops, metadata: {name: g}}",
	})
	usual, changed := local(t, contents), local(t, contents)
	changed.BuildOptions = "--load-restrictor LoadRestrictionsNone --enable-alpha-plugins --enable-exec"

	isFault(t, failure(t, usual, "{repoURL: local, path: above}"), "is not in or below")
	equal(t, names(manifests(t, changed, "{repoURL: local, path: above}")), "above")
	equal(t, names(manifests(t, usual, "{repoURL: local, path: helm}")), "r-c-1.0.0")
	isFault(t, failure(t, changed, "{repoURL: local, path: helm}"), "--enable-helm")
	isFault(t, failure(t, usual, "{repoURL: local, path: plugin}"), "plugins disabled")
	isUnsupported(t, failure(t, changed, "{repoURL: local, path: plugin}"), "uses a kustomize plugin")
}
