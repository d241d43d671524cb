package render

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/ignore"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// chartFiles returns the files of the chart in dir, without those that its .helmignore names.
func chartFiles(repo *repository, dir string) ([]*loader.BufferedFile, error) {
	if _, err := repo.read(path.Join(dir, "Chart.yaml")); err != nil {
		return nil, problem.New("%s: %v", repo.at(path.Join(dir, "Chart.yaml")), err)
	}
	text, _ := repo.read(path.Join(dir, ignore.HelmIgnore))
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, faultAt(repo.at(path.Join(dir, ignore.HelmIgnore)), "%v", err)
	}
	rules.AddDefaults()
	var (
		files []*loader.BufferedFile
		size  int
	)
	err = repo.walk(dir, true, func(name string, isDir bool) error {
		if name == ".git" || rules.Ignore(name, dirFlag{isDir: isDir}) {
			return fs.SkipDir
		}
		if isDir {
			return nil
		}
		data, err := repo.read(path.Join(dir, name))
		if err != nil {
			return faultAt(repo.at(path.Join(dir, name)), "%v", err)
		}
		if size += len(data); size > maxFileSize {
			return faultAt(repo.at(dir), "this chart is larger than %d MiB, which is the limit", maxFileSize>>20)
		}
		files = append(files, &loader.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\uFEFF"))})
		return nil
	})
	return files, err
}

// dirFlag is all that Helm's ignore rules ask of a file.
type dirFlag struct {
	fs.FileInfo
	isDir bool
}

func (d dirFlag) IsDir() bool { return d.isDir }

func loadChart(repo *repository, dir string) (*chart.Chart, error) {
	files, err := chartFiles(repo, dir)
	if err != nil {
		return nil, err
	}
	c, err := loader.LoadFiles(files)
	if err != nil {
		return nil, faultAt(repo.at(dir), "not a valid chart: %v", err)
	}
	return c, nil
}

func lacks(c *chart.Chart, dependency *chart.Dependency) bool {
	return !slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == dependency.Name })
}

// addDependencies does what helm dependency build does, when charts/ lacks a dependency.
func (j *job) addDependencies(ctx context.Context, c *chart.Chart, sources chartSources) error {
	if !slices.ContainsFunc(c.Metadata.Dependencies, func(d *chart.Dependency) bool { return lacks(c, d) }) {
		return nil
	}
	for _, d := range c.Metadata.Dependencies {
		version := lockedVersion(c, d)
		if slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool {
			return sub.Name() == d.Name && (d.Repository == "" || chartutil.IsCompatibleRange(version, sub.Metadata.Version))
		}) {
			continue
		}
		sub, err := j.dependency(ctx, chartRef{d.Repository, d.Name, version}, sources)
		if problems, ok := errors.AsType[problem.List](err); ok && problems[0].File == "" {
			return faultAt(j.repo.at(path.Join(j.dir, "Chart.yaml")), "dependency %s: %v", d.Name, err)
		} else if err != nil {
			return err
		}
		c.AddDependency(sub)
	}
	return nil
}

func lockedVersion(c *chart.Chart, d *chart.Dependency) string {
	if c.Lock != nil {
		for _, locked := range c.Lock.Dependencies {
			isSame := locked != nil && locked.Name == d.Name && locked.Repository == d.Repository
			if isSame && chartutil.IsCompatibleRange(d.Version, locked.Version) {
				return locked.Version
			}
		}
	}
	return d.Version
}

func (j *job) dependency(ctx context.Context, ref chartRef, sources chartSources) (*chart.Chart, error) {
	relative, isLocal := strings.CutPrefix(ref.repo, "file://")
	switch {
	case ref.repo == "":
		return nil, problem.New("it is not in charts/, and has no repository")
	case isLocal && path.IsAbs(relative):
		return nil, problem.New("%v", errOutside)
	case isLocal:
		sub, err := sources.load(j.repo, path.Join(j.dir, relative))
		if err == nil && ref.version != "" && !chartutil.IsCompatibleRange(ref.version, sub.Metadata.Version) {
			err = problem.New("%s has version %s, not %s", ref.repo, sub.Metadata.Version, ref.version)
		}
		return sub, err
	}
	repo, err := j.chart(ctx, ref)
	if err != nil {
		return nil, err
	}
	return sources.load(repo, ".")
}
