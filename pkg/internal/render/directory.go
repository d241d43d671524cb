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

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const (
	skipMarker = "+argocd:skip-file-rendering"
	// maxDirectorySize is Argo CD's default limit on the manifests of a plain directory.
	maxDirectorySize = 10_000_000
)

// errNeedsWorker ends the reading of a directory that has a program in it.
var errNeedsWorker = errors.New("it has Jsonnet")

func (j *job) directory(ctx context.Context) ([]yamldoc.Document, error) {
	var (
		options  = cmp.Or(j.source.Directory, &argo.ApplicationSourceDirectory{})
		isChosen = manifestFilter(options)
		decoder  = newDecoder()
		docs     []yamldoc.Document
		problems problem.List
		size     int
	)
	err := j.repo.walk(j.dir, false, func(name string, isDir bool) error {
		if isDir && !options.Recurse {
			return fs.SkipDir
		}
		if isDir || !isChosen(name) {
			return nil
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
		case path.Ext(name) == ".jsonnet" && j.parent == nil:
			return errNeedsWorker
		case path.Ext(name) == ".jsonnet":
			objects, err := j.jsonnet(name, options.Jsonnet)
			faults, _ := errors.AsType[problem.List](err)
			docs, problems = append(docs, objects...), append(problems, faults...)
		default:
			if size += len(data); size > maxDirectorySize {
				return j.fault("path", "its manifests are larger than 10 MB together, "+
					"which is Argo CD's limit for a directory: split it, or use kustomize")
			}
			objects, faults := manifestFile(decoder, at.File, text)
			docs, problems = append(docs, objects...), append(problems, faults...)
		}
		return ctx.Err()
	})
	if err := cmp.Or(err, problems.Err()); err != nil {
		return nil, err
	}
	return docs, nil
}

// manifestFilter returns Argo CD's test of a file's path, for which a pattern that is not valid matches nothing.
func manifestFilter(options *argo.ApplicationSourceDirectory) func(name string) bool {
	include, includeErr := glob.Compile(cmp.Or(options.Include, "*"))
	exclude, excludeErr := glob.Compile(options.Exclude)
	return func(name string) bool {
		included := includeErr == nil && include.Match(name)
		excluded := options.Exclude != "" && excludeErr == nil && exclude.Match(name)
		return included && !excluded && slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, path.Ext(name))
	}
}

// manifestFile reads one file of a plain directory.
func manifestFile(decoder *yamldoc.Decoder, file string, text []byte) ([]yamldoc.Document, problem.List) {
	isJSON := path.Ext(file) == ".json"
	if isJSON && !json.Valid(text) {
		return nil, jsonFault(file, text)
	}
	docs, problems := decoder.Decode(file, text)
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	looksLikeManifest := isJSON || has("apiVersion:") && has("kind:") && has("metadata:")
	// Argo CD passes over a YAML file that neither starts with an object nor looks like a manifest.
	if !looksLikeManifest && (len(docs) == 0 || docs[0].Kind() == "") {
		return nil, nil
	}
	docs, more := objects(docs)
	return docs, append(problems, more...)
}

func jsonFault(file string, text []byte) (problems problem.List) {
	at, err := problem.Place{File: file}, json.Unmarshal(text, new(any))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at.Line = 1 + bytes.Count(text[:max(0, syntax.Offset-1)], []byte("\n"))
	}
	problems.Errorf(at, "not valid JSON: %v", err)
	return problems
}
