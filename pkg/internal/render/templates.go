package render

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// chartFile is where a template or a CRD of a chart is kept.
type chartFile struct {
	at problem.Place
	// text is set for a file that the user can change.
	text []byte
}

// chartSources knows the files of a chart and of its dependencies, whatever their aliases make of their names.
type chartSources map[*chart.File]chartFile

// load returns the chart in a directory, and notes its files.
func (s chartSources) load(repo *repository, dir string) (*chart.Chart, error) {
	c, err := loadChart(repo, dir)
	if err == nil {
		s.add(c, repo, dir)
	}
	return c, err
}

func (s chartSources) add(c *chart.Chart, repo *repository, dir string) {
	for _, file := range slices.Concat(c.Templates, c.Files) {
		source := chartFile{at: repo.at(path.Join(dir, file.Name))}
		if repo.isOwn() {
			source.text = file.Data
		}
		s[file] = source
	}
	for _, sub := range c.Dependencies() {
		if name := subchartDir(c, sub); name != "" {
			s.add(sub, repo, path.Join(dir, name))
		} else {
			s.addArchive(sub, repo.at(path.Join(dir, "charts", sub.Name()+"-"+sub.Metadata.Version+".tgz")))
		}
	}
}

func (s chartSources) addArchive(c *chart.Chart, at problem.Place) {
	for _, file := range slices.Concat(c.Templates, c.Files) {
		s[file] = chartFile{at: at}
	}
	for _, sub := range c.Dependencies() {
		s.addArchive(sub, at)
	}
}

// subchartDir returns the directory of a subchart, which need not have its name, or "" if it is an archive.
func subchartDir(c, sub *chart.Chart) string {
	own := slices.IndexFunc(sub.Raw, func(file *chart.File) bool { return file.Name == "Chart.yaml" })
	for _, file := range c.Raw {
		if !strings.HasSuffix(file.Name, "/Chart.yaml") || own < 0 {
			continue
		}
		if dir := path.Dir(file.Name); path.Dir(dir) == "charts" && bytes.Equal(file.Data, sub.Raw[own].Data) {
			return dir
		}
	}
	return ""
}

// byName returns the files by the names that Helm gives them, once it has applied the aliases.
func (s chartSources) byName(c *chart.Chart) map[string]chartFile {
	named := map[string]chartFile{}
	var add func(c *chart.Chart)
	add = func(c *chart.Chart) {
		for _, file := range slices.Concat(c.Templates, c.Files) {
			named[path.Join(c.ChartFullPath(), file.Name)] = s[file]
		}
		for _, sub := range c.Dependencies() {
			add(sub)
		}
	}
	add(c)
	return named
}

// chartObjects returns the objects in Helm's output, each at its template.
func chartObjects(output []chart.File, sources map[string]chartFile) (docs []yamldoc.Document, problems problem.List) {
	outliner, outlines := newOutliner(), map[string]map[string][]*yaml.Node{}
	for _, part := range output {
		source := sources[filepath.ToSlash(part.Name)]
		found, faults := generated(source.at.File, part.Data)
		docs, problems = append(docs, found...), append(problems, faults...)
		if source.text == nil {
			continue
		}
		if outlines[part.Name] == nil {
			outlines[part.Name] = map[string][]*yaml.Node{}
			for _, written := range outliner.outline(source.text) {
				kind := yamldoc.String(written, "kind")
				outlines[part.Name][kind] = append(outlines[part.Name][kind], written)
			}
		}
		for _, doc := range found {
			candidates := outlines[part.Name][doc.Kind()]
			if candidates == nil {
				candidates = outlines[part.Name][unknown]
			}
			if i := likeliest(doc.Node, candidates); i >= 0 {
				follow(doc.Node, candidates[i], candidates[i].Line)
			}
		}
	}
	return docs, problems
}
