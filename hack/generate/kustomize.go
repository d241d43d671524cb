package main

import (
	"io/fs"
	"os"
	"path"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// kustomize builds the kustomization at the top of a tree that holds each directory at its key.
// It returns the CRDs apart from the rest, as JSON and by the kind they define.
func kustomize(dirs map[string]string) (manifest []byte, crds map[string][]byte, err error) {
	const root = "/input"
	tree := filesys.MakeFsInMemory()
	for at, dir := range dirs {
		if err := copyInto(tree, path.Join(root, at), os.DirFS(dir)); err != nil {
			return nil, nil, err
		}
	}
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(tree, root)
	if err != nil {
		return nil, nil, err
	}
	crds = map[string][]byte{}
	for _, resource := range resources.Resources() {
		if resource.GetKind() != "CustomResourceDefinition" {
			continue
		}
		kind, err := resource.GetString("spec.names.kind")
		if err != nil {
			return nil, nil, err
		}
		if crds[kind], err = resource.MarshalJSON(); err != nil {
			return nil, nil, err
		}
		if err := resources.Remove(resource.CurId()); err != nil {
			return nil, nil, err
		}
	}
	manifest, err = resources.AsYaml()
	return manifest, crds, err
}

func copyInto(tree filesys.FileSystem, at string, from fs.FS) error {
	return fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(from, name)
		if err != nil {
			return err
		}
		return tree.WriteFile(path.Join(at, name), content)
	})
}
