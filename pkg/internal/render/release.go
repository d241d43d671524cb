package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// release holds the options of helm template.
type release struct {
	name, namespace, kubeVersion                  string
	apiVersions                                   []string
	includeCRDs, skipTests, skipHooks, skipSchema bool
}

// render returns what helm template prints, with the name of the file that each part comes from.
func (r release) render(c *chart.Chart, given map[string]any) ([]chart.File, error) {
	capabilities, err := r.capabilities()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(r.check(c, capabilities), adapt(c)); err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(c, given); err != nil {
		return nil, err
	}
	dropNullDefaults(c, []map[string]any{given})
	namespace := cmp.Or(r.namespace, "default")
	options := chartutil.ReleaseOptions{Name: r.name, Namespace: namespace, Revision: 1, IsInstall: true}
	top, err := chartutil.ToRenderValuesWithSchemaValidation(c, given, options, capabilities, true)
	if err != nil {
		return nil, err
	}
	if values, _ := top["Values"].(chartutil.Values); !r.skipSchema {
		if err := checkValues(c, values); err != nil {
			return nil, err
		}
	}
	texts, err := engine.Render(c, top)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(texts, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, manifests, err := releaseutil.SortManifests(texts, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	var files []chart.File
	for _, crd := range c.CRDObjects() {
		if r.includeCRDs {
			files = append(files, chart.File{Name: crd.Filename, Data: crd.File.Data})
		}
	}
	for _, manifest := range manifests {
		files = append(files, chart.File{Name: manifest.Name, Data: []byte(manifest.Content + "\n")})
	}
	for _, hook := range hooks {
		if !r.skipHooks && (!r.skipTests || !slices.Contains(hook.Events, helmrelease.HookTest)) {
			files = append(files, chart.File{Name: hook.Path, Data: []byte(hook.Manifest + "\n")})
		}
	}
	return files, nil
}

func (r release) check(c *chart.Chart, capabilities *chartutil.Capabilities) error {
	if chartutil.ValidateReleaseName(r.name) != nil {
		return fmt.Errorf("the release name %q is not valid: "+
			"set releaseName to at most 53 lower-case letters, digits, '-' and '.'", r.name)
	}
	if c.Metadata.Type == "library" {
		return fmt.Errorf("%s is a library chart, which cannot be installed", c.Name())
	}
	wanted, actual := c.Metadata.KubeVersion, capabilities.KubeVersion.Version
	if wanted != "" && !chartutil.IsCompatibleRange(wanted, actual) {
		return fmt.Errorf("%s needs Kubernetes %s, and this is %s", c.Name(), wanted, actual)
	}
	for _, dependency := range c.Metadata.Dependencies {
		if lacks(c, dependency) {
			return fmt.Errorf("%s depends on %s, which is not in its charts/ directory", c.Name(), dependency.Name)
		}
	}
	return nil
}

func (r release) capabilities() (*chartutil.Capabilities, error) {
	kube, err := version.ParseGeneric(cmp.Or(r.kubeVersion, settings.DefaultNode().KubeVersion))
	if err != nil {
		return nil, fmt.Errorf("kubeVersion: %w", err)
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = chartutil.KubeVersion{
		Version: "v" + kube.String(), Major: fmt.Sprint(kube.Major()), Minor: fmt.Sprint(kube.Minor()),
	}
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, r.apiVersions)
	capabilities.HelmVersion.Version = helmVersion
	return capabilities, nil
}

// clusterAPIs returns what Argo CD tells Helm of a new cluster: the stable built-in kinds, and its own.
func clusterAPIs() []string {
	apis := []string{
		"apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1/CustomResourceDefinition",
		"apiregistration.k8s.io/v1", "apiregistration.k8s.io/v1/APIService",
		"argoproj.io/v1alpha1", "argoproj.io/v1alpha1/Application",
		"argoproj.io/v1alpha1/ApplicationSet", "argoproj.io/v1alpha1/AppProject",
	}
	stable := regexp.MustCompile(`^v\d+$`)
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if _, isObject := goType.FieldByName("ObjectMeta"); isObject && stable.MatchString(kind.Version) {
			apis = append(apis, kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
		}
	}
	slices.Sort(apis)
	return slices.Compact(apis)
}

// checkValues checks values against the schemas of a chart and its subcharts. It leaves out a schema that
// refers to another file or a URL, which Helm's own check would read from anywhere.
func checkValues(c *chart.Chart, values map[string]any) error {
	if len(c.Schema) > 0 {
		const name = "file:///values.schema.json"
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(jsonschema.SchemeURLLoader{})
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(c.Schema))
		if err := cmp.Or(err, compiler.AddResource(name, document)); err != nil {
			return fmt.Errorf("%s/values.schema.json: %w", c.ChartFullPath(), err)
		}
		schema, err := compiler.Compile(name)
		if _, refers := errors.AsType[*jsonschema.LoadURLError](err); err != nil && !refers {
			return fmt.Errorf("%s/values.schema.json: %w", c.ChartFullPath(), err)
		} else if err == nil {
			if err := schema.Validate(values); err != nil {
				_, reasons, _ := strings.Cut(err.Error(), "\n")
				return fmt.Errorf("the values do not meet the schema of %s: %s", c.Name(), reasons)
			}
		}
	}
	for _, sub := range c.Dependencies() {
		below, _ := values[sub.Name()].(map[string]any)
		if err := checkValues(sub, below); err != nil {
			return err
		}
	}
	return nil
}
