package render

import (
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/bmatcuk/doublestar/v4"
	"helm.sh/helm/v3/pkg/strvals"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// valueFile is a path in a repository or, without one, a URL.
type valueFile struct {
	repo *repository
	name string
}

func (f valueFile) at() problem.Place {
	if f.repo == nil {
		return problem.Place{File: fetch.Redact(f.name)}
	}
	return f.repo.at(f.name)
}

// values merges the value files, then the inline values, then the parameters.
func (j *job) values(ctx context.Context, options *argo.ApplicationSourceHelm) (map[string]any, error) {
	files, err := j.valueFiles(ctx, options)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	for _, file := range files {
		text, err := j.readValueFile(ctx, file, "helm.valueFiles")
		if err != nil {
			return nil, err
		}
		if values, err = addValues(values, text); err != nil {
			if _, problems := decode(file.at().File, text); len(problems) > 0 {
				return nil, problems
			}
			return nil, faultAt(file.at(), "not valid Helm values: %v", err)
		}
	}
	if values, err = addValues(values, options.ValuesYAML()); err != nil {
		return nil, j.fault("helm.values", "helm.values is not valid: %v", err)
	}
	for _, asString := range []bool{false, true} {
		for _, p := range options.Parameters {
			parse := strvals.ParseInto
			if asString {
				parse = strvals.ParseIntoString
			}
			if p.ForceString == asString && parse(p.Name+"="+escapeCommas(j.substitute(p.Value)), values) != nil {
				return nil, j.fault("helm.parameters",
					"the Helm parameter %q is not valid, or does not fit the values before it", p.Name)
			}
		}
	}
	for _, p := range options.FileParameters {
		file, err := j.locate(ctx, p.Path, "helm.fileParameters")
		if err != nil {
			return nil, err
		}
		text, err := j.readValueFile(ctx, file, "helm.fileParameters")
		if err != nil {
			return nil, err
		}
		content := func([]rune) (any, error) { return string(text), nil }
		if err := strvals.ParseIntoFile(p.Name+"=file", values, content); err != nil {
			return nil, j.fault("helm.fileParameters", "the Helm file parameter %q: %v", p.Name, err)
		}
	}
	return values, nil
}

// escapeCommas keeps a parameter's value whole, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
}

// valueFiles expands patterns. A file counts once: where it is named, or else where it first matches.
func (j *job) valueFiles(ctx context.Context, options *argo.ApplicationSourceHelm) ([]valueFile, error) {
	var named, files []valueFile
	for _, written := range options.ValueFiles {
		file, err := j.locate(ctx, written, "helm.valueFiles")
		if err != nil {
			return nil, err
		}
		named = append(named, file)
	}
	for i, file := range named {
		matches := []valueFile{file}
		if file.repo != nil && strings.ContainsAny(file.name, "*?[") {
			matches = file.matches()
			if len(matches) == 0 && !options.IgnoreMissingValueFiles {
				return nil, j.fault("helm.valueFiles", "no value file matches %q", options.ValueFiles[i])
			}
			matches = slices.DeleteFunc(matches, func(match valueFile) bool { return slices.Contains(named, match) })
		} else if file.repo != nil && options.IgnoreMissingValueFiles {
			if _, _, err := file.repo.resolve(file.name); errors.Is(err, errMissing) {
				continue
			}
		}
		for _, match := range matches {
			if !slices.Contains(files, match) {
				files = append(files, match)
			}
		}
	}
	return files, nil
}

// matches returns the files that a pattern matches, those of a directory before those below it.
func (f valueFile) matches() []valueFile {
	base, pattern := doublestar.SplitPattern(f.name)
	var found []valueFile
	// A base that cannot be walked has no matches.
	_ = f.repo.walk(base, false, func(name string, isDir bool) error {
		if ok, _ := doublestar.Match(pattern, name); ok && !isDir {
			found = append(found, valueFile{f.repo, path.Join(base, name)})
		}
		return nil
	})
	slices.SortStableFunc(found, func(a, b valueFile) int {
		return slices.Compare(strings.Split(path.Dir(a.name), "/"), strings.Split(path.Dir(b.name), "/"))
	})
	return found
}

// locate finds a file that is written as a URL, as $ref/path, from the repository's top, or from the chart.
func (j *job) locate(ctx context.Context, written, field string) (valueFile, error) {
	first, rest, _ := strings.Cut(written, "/")
	var refs []string
	for _, other := range j.spec.Sources {
		if !other.IsRef() {
			continue
		}
		if refs = append(refs, "$"+other.Ref); first != "$"+other.Ref {
			continue
		}
		if other.IsHelm() {
			return valueFile{}, j.fault(field, "%s is a chart: only a Git source can be referred to", first)
		}
		if other.IsOCI() {
			return valueFile{}, unsupported("%s is an OCI source", first)
		}
		repo, err := j.git(ctx, other.RepoURL, other.TargetRevision, other.TagPrefix)
		return valueFile{repo, path.Join(".", j.substitute(rest))}, err
	}
	name := j.substitute(written)
	switch {
	case isHTTP(name):
		return valueFile{name: name}, nil
	case regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`).MatchString(name):
		return valueFile{}, unsupported("the value file %s is neither a path nor an HTTP URL", fetch.Redact(name))
	case !path.IsAbs(name):
		return valueFile{j.repo, path.Join(j.dir, name)}, nil
	}
	// Argo CD expands an unknown $name to nothing, which matters only if the file is then missing.
	file := valueFile{j.repo, path.Join(".", name)}
	if strings.HasPrefix(first, "$") && !j.repo.isFile(file.name) && !strings.ContainsAny(name, "*?[") &&
		(!j.source.Helm.IgnoreMissingValueFiles || field != "helm.valueFiles") {
		return file, j.fault(field, "%s: no source has the ref %q%s", written, first[1:], problem.Suggest(first, refs))
	}
	return file, nil
}

func (j *job) readValueFile(ctx context.Context, file valueFile, field string) ([]byte, error) {
	if file.repo == nil {
		return j.download(ctx, file.name)
	}
	text, err := file.repo.read(file.name)
	if err != nil {
		return nil, j.fault(field, "%s: %s: %v%s", field, file.name, err, file.repo.suggest(file.name))
	}
	return text, nil
}

// addValues lays the documents of a values file over values, one after the other, as Helm 4 does.
func addValues(values map[string]any, text []byte) (map[string]any, error) {
	for _, document := range regexp.MustCompile(`(?m)^---[ \t]*(#.*)?\r?$`).Split(string(yamldoc.Text(text)), -1) {
		var more map[string]any
		if err := kubeyaml.Unmarshal([]byte(document), &more); err != nil {
			return nil, err
		}
		values = overlay(values, more)
	}
	return values, nil
}

// overlay returns base with top laid over it. Mappings are merged, and anything else is replaced.
func overlay(base, top map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range top {
		below, wasMap := merged[key].(map[string]any)
		if above, isMap := value.(map[string]any); wasMap && isMap {
			value = overlay(below, above)
		}
		merged[key] = value
	}
	return merged
}
