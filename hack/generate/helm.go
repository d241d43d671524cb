package main

import (
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
)

// renderChart returns a chart's objects, with its default values, and its appVersion.
func renderChart(dir string) (manifest []byte, version string, err error) {
	chart, err := loader.LoadDir(dir)
	if err != nil {
		return nil, "", err
	}
	values, err := chartutil.ToRenderValues(chart, nil, chartutil.ReleaseOptions{Name: chart.Name()}, nil)
	if err != nil {
		return nil, "", err
	}
	rendered, err := engine.Engine{Strict: true}.Render(chart, values)
	if err != nil {
		return nil, "", err
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		parts = append(parts, strings.TrimSpace(rendered[name])+"\n")
	}
	return []byte(strings.Join(parts, "---\n")), chart.AppVersion(), nil
}
