package render

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// workspace is the file system that one run of kustomize sees: repositories, each under a directory with
// a random name, and nothing else. It rewrites each kustomization as it is read, so that kustomize itself
// needs neither git nor the network. Only what Helm has to read is put on disk, at the same paths.
type workspace struct {
	// FileSystem is empty. It has the methods that a build does not call.
	filesys.FileSystem
	// ctx is here because kustomize passes none.
	ctx    context.Context
	reader *reader
	dir    string
	mounts []mount
	// added holds downloaded files, and those of charts.
	added map[string][]byte

	top     string
	topFile problem.Place
	// edit, if it is set, changes the top kustomization.
	edit func(*types.Kustomization) error

	// entered is the directory that kustomize last looked up, whose kustomization it reads next.
	// Any other file of that name is data.
	entered      string
	customSchema bool
	// failure is the first error in preparing a file, which kustomize would bury or ignore.
	failure  error
	warnings problem.List
	// resources are the local ones that the kustomizations list.
	resources []listed
	written   written
}

type listed struct {
	in    kustomizationFile
	entry string
}

type mount struct {
	dir  string
	repo *repository
}

func (m mount) path(name string) string { return filepath.Join(m.dir, filepath.FromSlash(name)) }

// workspacePrefix is absolute, as the worker's temporary directory is.
func workspacePrefix() string { return filepath.Join(os.TempDir(), "kustomize-workspace-") }

func newWorkspace(ctx context.Context, r *reader, edit func(*types.Kustomization) error) *workspace {
	return &workspace{
		FileSystem: filesys.MakeFsInMemory(), ctx: ctx, reader: r, edit: edit,
		dir: workspacePrefix() + rand.Text(), added: map[string][]byte{},
	}
}

func (w *workspace) mount(repo *repository) mount {
	for _, m := range w.mounts {
		if m.repo == repo {
			return m
		}
	}
	w.mounts = append(w.mounts, mount{filepath.Join(w.dir, rand.Text()), repo})
	return w.mounts[len(w.mounts)-1]
}

// locate returns the mount that has a file, and the file's path in its repository.
func (w *workspace) locate(file string) (mount, string, error) {
	for _, m := range w.mounts {
		if name, err := filepath.Rel(m.dir, file); err == nil && filepath.IsLocal(name) {
			return m, filepath.ToSlash(name), nil
		}
	}
	return mount{}, "", errOutside
}

// CleanedAbs returns the directory and the name of a file, or a directory alone, without links.
//
// A kustomization keeps its own name even when it is a link, so that ReadFile knows it for one.
func (w *workspace) CleanedAbs(file string) (filesys.ConfirmedDir, string, error) {
	if _, ok := w.added[file]; !ok {
		m, name, err := w.locate(file)
		if err != nil {
			return "", "", err
		}
		resolved, isDir, err := m.repo.resolve(name)
		if err != nil {
			return "", "", fmt.Errorf("%s: %w", file, err)
		}
		if isDir {
			w.entered = m.path(resolved)
			return filesys.ConfirmedDir(w.entered), "", nil
		}
		if !isKustomization(name) || !strings.HasPrefix(m.path(resolved), filepath.Dir(file)+string(filepath.Separator)) {
			file = m.path(resolved)
		}
	}
	return filesys.ConfirmedDir(filepath.Dir(file)), filepath.Base(file), nil
}

// Exists reports whether there is a file or a directory.
func (w *workspace) Exists(file string) bool {
	_, _, err := w.CleanedAbs(file)
	return err == nil
}

// IsDir reports whether there is a directory.
func (w *workspace) IsDir(file string) bool {
	_, name, err := w.CleanedAbs(file)
	return err == nil && name == ""
}

// ReadFile returns a file, and a kustomization as it is after prepare.
func (w *workspace) ReadFile(file string) ([]byte, error) {
	if w.failure != nil {
		return nil, w.failure
	}
	if data, ok := w.added[file]; ok {
		return data, nil
	}
	m, name, err := w.locate(file)
	if err != nil {
		return nil, err
	}
	data, err := m.repo.read(name)
	if err != nil {
		return nil, err
	}
	if isKustomization(name) && filepath.Dir(file) == w.entered {
		w.entered = ""
		data, w.failure = kustomizationFile{w, m, path.Dir(name), m.repo.at(name), data}.prepare()
	} else {
		w.failure = checkPluginConfigs(m.repo.at(name), data)
	}
	return data, w.failure
}

// write puts a file on disk for Helm.
func (w *workspace) write(file string, data []byte) error {
	if !strings.HasPrefix(file, w.dir+string(filepath.Separator)) {
		return errOutside
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

func isKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}
