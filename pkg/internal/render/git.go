package render

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// unpublished stands for the commit of a local directory, which exists only once it is pushed.
const unpublished = "0000000000000000000000000000000000000000"

// git returns a local directory, whatever the revision, or else an outside repository.
func (r *Renderer) git(ctx context.Context, repoURL, revision, tagPrefix string) (*repository, error) {
	bare := strings.TrimSuffix(strings.TrimSuffix(repoURL, "/"), ".git")
	for _, spelling := range []string{repoURL, bare, bare + ".git"} {
		if tree, ok := r.Local[spelling]; ok {
			// Applications that publish one directory have a URL each, and share the tree and so its index.
			files, err := remember(ctx, &r.memo, fmt.Sprintf("local %p", tree), func() (memory, error) { return newMemory(tree), nil })
			return &repository{label: spelling, revision: unpublished, storage: files}, err
		}
	}
	if strings.HasPrefix(repoURL, "cnoe://") {
		return nil, unsupported("%s is not a directory of these packages", repoURL)
	}
	if strings.HasPrefix(repoURL, "git://") || strings.HasPrefix(repoURL, "/") {
		return nil, unsupported("%s is neither an HTTP nor an SSH URL", fetch.Redact(repoURL))
	}
	if err := r.mayFetch(repoURL); err != nil {
		return nil, err
	}
	g, err := fetch.Repository(repoURL, revision, tagPrefix)
	if err != nil {
		return nil, err
	}
	return r.fetch(ctx, g, strings.Join([]string{repoURL, revision, tagPrefix}, "\n"))
}

// fetch gets a repository once for each key.
func (r *Renderer) fetch(ctx context.Context, g *fetch.Git, key string) (*repository, error) {
	return remember(ctx, &r.memo, "git "+key, func() (*repository, error) {
		root, err := r.Fetcher.Fetch(ctx, g)
		if errors.Is(err, fetch.ErrNotCached) {
			return nil, notCached(g.String())
		}
		top := *g
		top.Dir, top.Ref = "", ""
		return &repository{label: top.String(), revision: filepath.Base(root), storage: disk(root)}, err
	})
}

func notCached(what string) error {
	return unsupported("%s is not in the cache: run once without --offline", what)
}

// mayFetch says why an outside URL is not to be read.
func (r *Renderer) mayFetch(url string) error {
	switch {
	case strings.HasPrefix(strings.TrimPrefix(strings.ToLower(url), "git::"), "file:"):
		return problem.New("%s is on this machine, where Argo CD cannot read it: use cnoe://DIR", url)
	case r.LocalOnly:
		return unsupported("%s needs the network", fetch.Redact(url))
	case regexp.MustCompile(`^(\w+://)?[^/]*\.svc(\.cluster\.local)?([:/]|$)`).MatchString(url):
		return unsupported("%s can be reached only inside the cluster", fetch.Redact(url))
	}
	return nil
}
