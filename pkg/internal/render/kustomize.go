package render

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/limit"
)

// Build builds the kustomization in a directory on disk. When root is not empty,
// nothing on disk outside it is read. A fault in the user's files is a problem.List.
func (r *Renderer) Build(ctx context.Context, dir, root string) (Output, error) {
	return r.newReader().inWorker(ctx, task{Dir: dir, Root: root}, "it")
}

// buildOnDisk is Build, inside the worker.
func (r *reader) buildOnDisk(ctx context.Context, dir, root string) (Output, error) {
	resolved, err := realPath(dir)
	if err != nil {
		return Output{}, err
	}
	top, err := realPath(cmp.Or(root, filepath.VolumeName(resolved)+string(filepath.Separator)))
	if err != nil {
		return Output{}, err
	}
	inside, err := filepath.Rel(top, resolved)
	if err != nil || !filepath.IsLocal(inside) {
		return Output{}, faultAt(problem.Place{File: dir}, "%v", errOutside)
	}
	repo := &repository{label: strings.TrimSuffix(filepath.ToSlash(top), "/"), storage: disk(top)}
	if root == "" {
		repo.revision = unpublished
	}
	helm := types.HelmConfig{KubeVersion: r.KubeVersion, ApiVersions: r.parent.apis}
	return newWorkspace(ctx, r, nil).build(repo, filepath.ToSlash(inside), helm)
}

func realPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func (j *job) kustomize(ctx context.Context) (Output, error) {
	w := newWorkspace(ctx, j.reader, j.edit)
	built, err := w.build(j.repo, j.dir, types.HelmConfig{
		KubeVersion: j.source.GetKubeVersionOrDefault(j.KubeVersion),
		ApiVersions: j.source.GetAPIVersionsOrDefault(j.parent.apis),
	})
	if err != nil {
		return Output{}, err
	}
	docs, problems := generated(w.topFile.File, built.Text)
	w.place(docs)
	return Output{Documents: docs, Warnings: built.Warnings, Varies: built.Varies}, problems.Err()
}

// build runs kustomize on a directory, and removes the workspace.
func (w *workspace) build(repo *repository, dir string, helm types.HelmConfig) (output Output, err error) {
	defer func() {
		_ = os.RemoveAll(w.dir) // It goes with the worker at the latest.
		// Kustomize keeps one schema for the whole process.
		if w.customSchema {
			openapi.ResetOpenAPI()
		}
		// It panics on some malformed input.
		if cause := recover(); cause != nil {
			err = faultAt(repo.at(dir), "kustomize cannot read this: %v", cause)
		}
	}()
	top, _, err := w.CleanedAbs(w.mount(repo).path(dir))
	if err != nil {
		return Output{}, err
	}
	w.top = top.String()
	if helm.Command, err = os.Executable(); err != nil {
		return Output{}, err
	}
	options, hasPlugins, err := kustomizeOptions(w.reader.buildOptions(), helm)
	if err != nil {
		return Output{}, err
	}
	if err := os.Setenv(repeatableVariable, strconv.FormatBool(w.reader.Repeatable)); err != nil {
		return Output{}, err
	}
	defer func() { output.Varies = takeVaries() }()
	resources, err := krusty.MakeKustomizer(options).Run(w, w.top)
	if err == nil {
		output.Text, err = resources.AsYaml()
	}
	switch {
	case w.failure != nil:
		return Output{}, w.failure
	case err == nil:
		output.Warnings = w.warnings.Sorted()
		return output, nil
	case hasPlugins && strings.Contains(err.Error(), "external plugins disabled"):
		return Output{}, unsupported("%s uses a kustomize plugin, which runs only beside Argo CD", repo.at(dir))
	case strings.Contains(err.Error(), notPrepared):
		return Output{}, unsupported("%s: %s", repo.at(dir), notPrepared)
	}
	return Output{}, w.explain(err, cmp.Or(w.topFile, repo.at(dir)))
}

// explain makes a problem of kustomize's error, in the user's terms.
func (w *workspace) explain(err error, at problem.Place) error {
	message := err.Error()
	if _, said, ok := strings.Cut(message, helmSays); ok {
		message = "helm: " + said[:max(0, strings.LastIndex(said, helmSaid))]
	} else if passed := limit.Crashed(message); passed != "" {
		return overLimit("a chart of "+at.File, passed)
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
