package render

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"slices"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/gobwas/glob"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const (
	skipMarker = "+argocd:skip-file-rendering"
	// maxDirectorySize is Argo CD's default limit on the manifests of a plain directory.
	maxDirectorySize = 10_000_000
)

func (j *job) directory(ctx context.Context) ([]yamldoc.Document, error) {
	options := cmp.Or(j.source.Directory, &argo.ApplicationSourceDirectory{})
	// Argo CD takes a pattern that is not valid for one that matches nothing.
	include, includeErr := glob.Compile(cmp.Or(options.Include, "*"))
	exclude, excludeErr := glob.Compile(options.Exclude)
	var (
		docs     []yamldoc.Document
		problems problem.List
		jsonnet  error
		size     int
	)
	err := j.repo.walk(j.dir, false, func(name string, isDir bool) error {
		if isDir && !options.Recurse {
			return fs.SkipDir
		}
		if isDir || !slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(name)) ||
			includeErr != nil || !include.Match(name) || options.Exclude != "" && excludeErr == nil && exclude.Match(name) {
			return ctx.Err()
		}
		name = path.Join(j.dir, name)
		if _, isDir, err := j.repo.resolve(name); isDir || errors.Is(err, errMissing) {
			return nil
		}
		data, err := j.repo.read(name)
		text, at := yamldoc.Text(data), j.repo.at(name)
		switch {
		case err != nil:
			problems.Errorf(at, "%v", err)
		case bytes.Contains(text, []byte(skipMarker)):
		case path.Ext(name) == ".jsonnet":
			jsonnet = unsupported("%s is Jsonnet", at)
		default:
			if size += len(data); size > maxDirectorySize {
				return j.fault("path", "its manifests are larger than 10 MB together, which is Argo CD's limit for a directory: split it, or use kustomize")
			}
			objects, faults := manifestFile(at.File, text)
			docs, problems = append(docs, objects...), append(problems, faults...)
		}
		return nil
	})
	if err := cmp.Or(err, problems.Err(), jsonnet); err != nil {
		return nil, err
	}
	return docs, nil
}

// manifestFile reads one file of a plain directory.
func manifestFile(file string, text []byte) ([]yamldoc.Document, problem.List) {
	if path.Ext(file) == ".json" {
		return jsonFile(file, text)
	}
	docs, problems := decode(file, text)
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	// Argo CD passes over a file that neither starts with an object nor looks like a manifest.
	if looks := has("apiVersion:") && has("kind:") && has("metadata:"); !looks && (len(docs) == 0 || docs[0].Kind() == "") {
		return nil, nil
	}
	docs, more := objects(docs)
	return docs, append(problems, more...)
}

func jsonFile(file string, text []byte) ([]yamldoc.Document, problem.List) {
	var (
		value    any
		problems problem.List
	)
	if err := json.Unmarshal(text, &value); err != nil {
		at := problem.Place{File: file}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			at.Line = 1 + bytes.Count(text[:max(0, syntax.Offset-1)], []byte("\n"))
		}
		problems.Errorf(at, "not valid JSON: %v", err)
		return nil, problems
	}
	docs, faults := decode(file, text)
	if len(faults) > 0 {
		// Some JSON is not YAML, such as an escaped surrogate pair. It is read without lines.
		err := kubejson.Unmarshal(text, &value)
		doc, encodeErr := yamldoc.FromValue(file, value)
		if cmp.Or(err, encodeErr) != nil {
			return nil, faults
		}
		docs = withoutLines([]yamldoc.Document{doc})
	}
	return objects(docs)
}
