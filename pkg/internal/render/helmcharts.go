package render

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// prepareCharts puts each chart of a kustomization on disk where kustomize looks for it, so that it pulls none.
func (f kustomizationFile) prepareCharts(k *types.Kustomization) error {
	type inflation struct {
		types.HelmGlobals
		types.HelmChart
	}
	var charts []inflation
	for _, c := range k.HelmCharts {
		charts = append(charts, inflation{*cmp.Or(k.HelmGlobals, &types.HelmGlobals{}), c})
	}
	for _, entry := range k.Generators {
		text, err := f.mount.repo.read(path.Join(f.dir, entry))
		if err != nil {
			text = []byte(entry)
		}
		for _, doc := range pluginConfigs(text) {
			if c := (inflation{}); doc.Kind() == "HelmChartInflationGenerator" && convert(yamldoc.Value(doc.Node), &c) == nil {
				charts = append(charts, c)
			}
		}
	}
	for _, c := range charts {
		if err := f.prepareChart(cmp.Or(c.ChartHome, types.HelmDefaultHome), c.HelmChart); err != nil {
			return f.locateFault(c.Name, err)
		}
	}
	return nil
}

func (f kustomizationFile) prepareChart(home string, c types.HelmChart) error {
	if c.Version != "" && c.Repo != "" {
		home = path.Join(home, c.Name+"-"+c.Version)
	}
	place := path.Join(f.dir, home, c.Name)
	repo, dir := f.mount.repo, place
	_, isDir, err := repo.resolve(dir)
	switch {
	case c.Name == "":
		return problem.New("a chart needs a name")
	case errors.Is(err, errOutside) || path.IsAbs(home) || filepath.IsAbs(home) || !filepath.IsLocal(place):
		return problem.New("chart %s: %v", c.Name, errOutside)
	case !isDir && c.Repo == "":
		return problem.New("chart %s is not in %s, and has no repo%s", c.Name, home, repo.suggest(dir))
	case !isDir:
		ref := chartRef{c.Repo, c.Name, c.Version}
		if ref.version == "" && c.Devel {
			ref.version = ">0.0.0-0"
		}
		if repo, err = f.reader.chart(f.ctx, ref); err != nil {
			return err
		}
		dir = "."
	}
	files, err := chartFiles(repo, dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		target := f.mount.path(path.Join(place, file.Name))
		if !isDir {
			f.added[target] = file.Data
		}
		if err := f.write(target, file.Data); err != nil {
			return err
		}
	}
	for _, name := range c.AdditionalValuesFiles {
		// Kustomize reports one that it may not read.
		file := f.mount.path(path.Join(f.dir, name))
		if data, err := f.ReadFile(file); err == nil && !strings.HasPrefix(name, "/") {
			if err := f.write(file, data); err != nil {
				return err
			}
		}
	}
	return nil
}
