package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// kustomizeLock guards the OpenAPI schema that kustomize keeps for the whole process, and changes in a build.
var kustomizeLock sync.Mutex //nolint:gochecknoglobals // It guards a library's global.

// Kustomization builds the kustomization in a directory on disk. When root is not empty,
// nothing on disk outside it is read. A fault in the user's files is a problem.List.
func (r *Renderer) Kustomization(ctx context.Context, dir, root string) ([]byte, error) {
	resolved, err := realPath(dir)
	if err != nil {
		return nil, err
	}
	top, err := realPath(cmp.Or(root, filepath.VolumeName(resolved)+string(filepath.Separator)))
	if err != nil {
		return nil, err
	}
	inside, err := filepath.Rel(top, resolved)
	if err != nil || !filepath.IsLocal(inside) {
		return nil, faultAt(problem.Place{File: dir}, "%v", errOutside)
	}
	repo := &repository{label: strings.TrimSuffix(filepath.ToSlash(top), "/"), storage: disk(top)}
	return r.build(ctx, repo, filepath.ToSlash(inside), types.HelmConfig{KubeVersion: r.KubeVersion, ApiVersions: clusterAPIs()}, nil)
}

func realPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func (j *job) kustomize(ctx context.Context) ([]yamldoc.Document, error) {
	helm := types.HelmConfig{KubeVersion: j.source.GetKubeVersionOrDefault(j.KubeVersion), ApiVersions: j.source.GetAPIVersionsOrDefault(clusterAPIs())}
	text, err := j.build(ctx, j.repo, j.dir, helm, j.edit)
	if err != nil {
		return nil, err
	}
	docs, problems := generated(fmt.Sprintf("kustomize's output for %s", j.app.Name()), text)
	return docs, problems.Err()
}

// build runs kustomize on a directory, after edit has changed its kustomization.
func (r *Renderer) build(ctx context.Context, repo *repository, dir string, helm types.HelmConfig, edit func(*types.Kustomization) error) (text []byte, err error) {
	w := newWorkspace(ctx, r)
	defer w.remove()
	top, _, err := w.CleanedAbs(w.mount(repo).path(dir))
	if err != nil {
		return nil, err
	}
	w.top, w.edit = top.String(), edit

	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	helm.Enabled, helm.Command = true, r.HelmCommand
	options.PluginConfig.HelmConfig = helm

	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	defer func() {
		if w.customSchema {
			openapi.ResetOpenAPI()
		}
		// Kustomize panics on some malformed input.
		if cause := recover(); cause != nil {
			text, err = nil, faultAt(repo.at(dir), "kustomize cannot read this: %v", cause)
		}
	}()
	resources, err := krusty.MakeKustomizer(options).Run(w, w.top)
	if err == nil {
		text, err = resources.AsYaml()
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case w.failure != nil:
		return nil, w.failure
	case err == nil:
		return text, nil
	case strings.Contains(err.Error(), notPrepared):
		return nil, unsupported("%s: %s", repo.at(dir), notPrepared)
	}
	return nil, w.explain(err, cmp.Or(w.topFile, repo.at(dir)))
}

// explain makes a problem of kustomize's error, in the user's terms.
func (w *workspace) explain(err error, at problem.Place) error {
	message := err.Error()
	if _, said, ok := strings.Cut(message, helmSays); ok {
		message = "helm: " + said[:max(0, strings.LastIndex(said, helmSaid))]
	} else if problems := w.suspects(); len(problems) > 0 {
		return problems
	}
	for _, m := range w.mounts {
		message = strings.NewReplacer(m.dir, m.repo.label, filepath.ToSlash(m.dir), m.repo.label).Replace(message)
	}
	return faultAt(at, "kustomize: %s", strings.Join(strings.Fields(message), " "))
}

// suspects returns what is plainly wrong with the resources that the kustomizations list.
// It is asked only after a failure, since kustomize's own words for these are hard to follow.
func (w *workspace) suspects() problem.List {
	var problems problem.List
	for _, listed := range w.resources {
		repo, name := listed.in.mount.repo, path.Join(listed.in.dir, listed.entry)
		if _, isDir, err := repo.resolve(name); err != nil {
			problems.Errorf(listed.in.placeOf(listed.entry), "%s: %v%s", listed.entry, err, repo.suggest(name))
		} else if !isDir {
			text, _ := repo.read(name)
			_, faults := yamldoc.Decode(repo.at(name).File, text)
			problems.Add(faults)
		}
	}
	return problems
}
