package render

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const argoNamespace = "argocd"

// job renders one source of an Application.
type job struct {
	*Renderer
	app    yamldoc.Document
	spec   *argo.ApplicationSpec
	node   *yaml.Node
	source argo.ApplicationSource

	repo *repository
	dir  string
	env  argo.Env
}

// fault reports a problem at a field of the source.
func (j *job) fault(field, format string, args ...any) error {
	var problems problem.List
	problems.Errorf(problem.Place{}, format, args...)
	return placed(problems, j.app, cmp.Or(yamldoc.Get(j.node, strings.Split(field, ".")...), j.node))
}

func (j *job) render(ctx context.Context) ([]yamldoc.Document, error) {
	if j.source.Plugin != nil {
		return nil, j.pluginError()
	}
	if err := j.open(ctx); err != nil {
		return nil, err
	}
	j.env = j.environment()
	dropEmptyOptions(&j.source)
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + j.instanceName() + ".yaml"} {
		if err := j.override(path.Join(j.dir, name)); err != nil {
			return nil, faultAt(j.repo.at(path.Join(j.dir, name)), "%v", err)
		}
	}
	kind, err := j.source.ExplicitType()
	if err != nil {
		return nil, j.fault("", "%v: keep one", err)
	}
	switch *cmp.Or(kind, new(j.detect())) {
	case argo.ApplicationSourceTypeHelm:
		return j.helm(ctx)
	case argo.ApplicationSourceTypeKustomize:
		return j.kustomize(ctx)
	case argo.ApplicationSourceTypePlugin:
		return nil, j.pluginError()
	}
	return j.directory(ctx)
}

func (j *job) pluginError() error {
	return unsupported("the config management plugin %s runs only beside Argo CD", cmp.Or(j.source.Plugin.Name, "of this source"))
}

// open finds the source's repository, and the directory in it.
func (j *job) open(ctx context.Context) (err error) {
	src := j.source
	j.dir = path.Clean(src.Path)
	switch {
	case src.RepoURL == "":
		return j.fault("", "a source needs a repoURL")
	case src.IsOCI():
		j.repo, err = j.chart(ctx, chartRef{repo: src.RepoURL[:strings.LastIndex(src.RepoURL, "/")], name: path.Base(src.RepoURL), version: src.TargetRevision})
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

func (j *job) instanceName() string {
	if namespace := cmp.Or(j.app.Namespace(), argoNamespace); namespace != argoNamespace {
		return namespace + "_" + j.app.Name()
	}
	return j.app.Name()
}

// environment returns Argo CD's build environment.
func (j *job) environment() argo.Env {
	revision := j.repo.revision
	var env argo.Env
	for name, value := range map[string]string{
		"NAME":                   j.instanceName(),
		"NAMESPACE":              j.spec.Destination.Namespace,
		"PROJECT_NAME":           j.spec.GetProject(),
		"REVISION":               revision,
		"REVISION_SHORT":         revision[:min(7, len(revision))],
		"REVISION_SHORT_8":       revision[:min(8, len(revision))],
		"SOURCE_REPO_URL":        j.source.RepoURL,
		"SOURCE_PATH":            j.source.Path,
		"SOURCE_TARGET_REVISION": j.source.TargetRevision,
	} {
		env = append(env, &argo.EnvEntry{Name: "ARGOCD_APP_" + name, Value: value})
	}
	return env
}

// override merges an .argocd-source file, if there is one, into the source's options.
func (j *job) override(name string) error {
	if !j.repo.isFile(name) {
		return nil
	}
	text, err := j.repo.read(name)
	if err != nil {
		return err
	}
	patch, err := kubeyaml.YAMLToJSON(text)
	if err != nil {
		return err
	}
	if text, err = json.Marshal(j.source); err != nil {
		return err
	}
	if text, err = jsonpatch.MergePatch(text, patch); err != nil {
		return err
	}
	// Argo CD decodes over the old options, so a null in the file removes nothing.
	merged := j.source.DeepCopy()
	err = json.Unmarshal(text, merged)
	j.source = *merged
	return err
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
