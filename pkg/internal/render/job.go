package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const argoNamespace = "argocd"

// job renders one source of an Application.
type job struct {
	*reader
	app   yamldoc.Document
	spec  *argo.ApplicationSpec
	index int
	node  *yaml.Node
	// source is written, with the options that its files hold.
	source, written argo.ApplicationSource

	repo *repository
	dir  string
}

// fault reports a problem at a field of the source.
func (j *job) fault(field, format string, args ...any) error {
	node := cmp.Or(yamldoc.Get(j.node, strings.Split(field, ".")...), j.node)
	return faultAt(j.app.At(node), "Application %s: %s", j.app.Name(), fmt.Sprintf(format, args...))
}

func (j *job) render(ctx context.Context) (output Output, err error) {
	kind, err := j.prepare(ctx)
	switch {
	case err != nil:
	case kind == argo.ApplicationSourceTypePlugin:
		err = j.pluginError()
	case kind == argo.ApplicationSourceTypeDirectory:
		if output.Documents, err = j.directory(ctx); errors.Is(err, errNeedsWorker) {
			return j.delegate(ctx)
		}
	case j.parent == nil:
		return j.delegate(ctx)
	case kind == argo.ApplicationSourceTypeHelm:
		output.Documents, err = j.helm(ctx)
	default:
		return j.kustomize(ctx)
	}
	return output, err
}

func (j *job) delegate(ctx context.Context) (Output, error) {
	output, err := j.inWorker(ctx, task{Document: j.app, Source: j.index}, j.repo.at(j.dir).File)
	output.Templated = true
	return output, err
}

// prepare finds the source's files, applies the options that they hold, and returns the source's type.
func (j *job) prepare(ctx context.Context) (argo.ApplicationSourceType, error) {
	if j.source.Plugin != nil {
		return argo.ApplicationSourceTypePlugin, nil
	}
	if err := j.find(ctx); err != nil {
		return "", err
	}
	dropEmptyOptions(&j.source)
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + j.instanceName() + ".yaml"} {
		if err := j.override(path.Join(j.dir, name)); err != nil {
			return "", err
		}
	}
	kind, err := j.source.ExplicitType()
	if err != nil {
		return "", j.fault("", "%v: keep one", err)
	}
	return *cmp.Or(kind, new(j.detect())), nil
}

func (j *job) pluginError() error {
	name := cmp.Or(j.source.Plugin.Name, "of this source")
	return unsupported("the config management plugin %s runs only beside Argo CD", name)
}

// find opens the source's repository, and the directory in it.
func (j *job) find(ctx context.Context) (err error) {
	src := j.source
	j.dir = path.Clean(src.Path)
	switch {
	case src.RepoURL == "":
		return j.fault("", "a source needs a repoURL")
	case src.IsOCI():
		registry, name := path.Split(src.RepoURL)
		j.repo, err = j.chart(ctx, chartRef{repo: registry, name: name, version: src.TargetRevision})
	case src.IsHelm():
		ref := chartRef{repo: src.RepoURL, name: src.Chart, version: src.TargetRevision}
		if !strings.Contains(ref.repo, "://") {
			ref.repo = "oci://" + ref.repo
		}
		j.dir = "."
		j.repo, err = j.chart(ctx, ref)
	default:
		j.repo, err = j.git(ctx, src.RepoURL, src.TargetRevision, src.TagPrefix)
	}
	if err != nil {
		return err
	}
	if path.IsAbs(j.dir) {
		return j.fault("path", "path %q is absolute: give it from the top of the repository", src.Path)
	}
	if _, isDir, err := j.repo.resolve(j.dir); err != nil {
		return j.fault("path", "path %q: %v%s", src.Path, err, j.repo.suggest(j.dir))
	} else if !isDir {
		return j.fault("path", "path %q is not a directory", src.Path)
	}
	return nil
}

// dropEmptyOptions removes what Argo CD's controller removes, so that it does not decide the source's type.
func dropEmptyOptions(src *argo.ApplicationSource) {
	if src.Helm != nil && src.Helm.IsZero() {
		src.Helm = nil
	}
	if src.Kustomize.IsZero() {
		src.Kustomize = nil
	}
	if d := src.Directory; d != nil && d.IsZero() && d.Include == "" && d.Exclude == "" {
		src.Directory = nil
	}
}

// override merges an .argocd-source file, if there is one, into the source's options.
func (j *job) override(name string) error {
	if !j.repo.isFile(name) {
		return nil
	}
	at := j.repo.at(name)
	text, err := j.repo.read(name)
	if err != nil {
		return faultAt(at, "%v", err)
	}
	docs, problems := decode(at.File, text)
	if len(problems) > 0 || len(docs) == 0 {
		return problems.Err()
	}
	// Neither of these holds anything that JSON cannot.
	options, _ := json.Marshal(j.source)
	patch, _ := json.Marshal(yamldoc.Value(docs[0].Node))
	// Argo CD decodes over the old options, so a null in the file removes nothing.
	merged := j.source.DeepCopy()
	if options, err = jsonpatch.MergePatch(options, patch); err == nil {
		err = json.Unmarshal(options, merged)
	}
	if err != nil {
		return faultAt(at, "%v", err)
	}
	j.source = *merged
	return nil
}

// detect gives the type of a source that names none. The last file that tells decides.
func (j *job) detect() argo.ApplicationSourceType {
	names, _ := j.repo.list(j.dir)
	for _, name := range slices.Backward(names) {
		switch {
		case isKustomization(name) && j.repo.isFile(path.Join(j.dir, name)):
			return argo.ApplicationSourceTypeKustomize
		case strings.HasSuffix(name, "Chart.yaml") && j.repo.isFile(path.Join(j.dir, name)):
			return argo.ApplicationSourceTypeHelm
		}
	}
	return argo.ApplicationSourceTypeDirectory
}
