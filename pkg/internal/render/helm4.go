package render

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
)

// helmVersion is the Helm that Argo CD ships. This file makes Helm 3's library give its output.
const helmVersion = "v4.2.1"

// adapt gives a chart and its subcharts the functions that Helm 4 added, and every document of their values.yaml.
func adapt(c *chart.Chart) (err error) {
	for _, file := range c.Templates {
		if !bytes.Contains(file.Data, []byte("mustTo")) {
			continue
		}
		// These differ from the plain ones only for values that cannot be encoded, which YAML cannot hold.
		added := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|[\w.$]+`)
		plain := map[string]string{"mustToYaml": "toYaml", "mustToToml": "toToml"}
		file.Data = regexp.MustCompile(`(?s)\{\{.*?\}\}`).ReplaceAllFunc(file.Data, func(action []byte) []byte {
			return added.ReplaceAllFunc(action, func(word []byte) []byte {
				if name, ok := plain[string(word)]; ok {
					return []byte(name)
				}
				return word
			})
		})
	}
	for _, file := range c.Raw {
		if file.Name == "values.yaml" && bytes.Contains(file.Data, []byte("\n---")) {
			if c.Values, err = addValues(nil, file.Data); err != nil {
				return fmt.Errorf("%s/values.yaml: %w", c.ChartFullPath(), err)
			}
		}
	}
	for _, sub := range c.Dependencies() {
		if err := adapt(sub); err != nil {
			return err
		}
	}
	return nil
}

// dropNullDefaults removes the nulls in a chart's own values, which Helm 4 does not hand to templates.
// Those under a subchart's name stay when values from above reach that subchart, since they then remove its defaults.
func dropNullDefaults(c *chart.Chart, above []map[string]any) {
	values := make(map[string]any, len(c.Values))
	for key, value := range c.Values {
		given := slices.ContainsFunc(above, func(layer map[string]any) bool { _, set := layer[key]; return set })
		isSubchart := slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == key })
		switch {
		case given && isSubchart:
			values[key] = value
		case given || value != nil:
			values[key] = withoutNulls(value)
		}
	}
	c.Values = values
	for _, sub := range c.Dependencies() {
		var layers []map[string]any
		for _, layer := range append(slices.Clone(above), values) {
			below, _ := layer[sub.Name()].(map[string]any)
			layers = append(layers, below)
		}
		dropNullDefaults(sub, layers)
	}
}

func withoutNulls(value any) any {
	table, ok := value.(map[string]any)
	if !ok {
		return value
	}
	kept := make(map[string]any, len(table))
	for key, inner := range table {
		if inner != nil {
			kept[key] = withoutNulls(inner)
		}
	}
	return kept
}
