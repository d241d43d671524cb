package render

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

const (
	// unpublished stands for the commit of a local directory, which exists only once it is pushed.
	unpublished = "0000000000000000000000000000000000000000"
	// downloaded names the one file in the repository of a URL.
	downloaded = "file"
)

// origin says where files come from.
type origin struct {
	Kind                           originKind
	URL, Chart, Version, TagPrefix string
}

type originKind int

const (
	// A gob leaves out what is all zeros, so no kind is.
	gitOrigin originKind = iota + 1
	// baseOrigin is a Git repository as a kustomization writes it, with its directory and ref in the URL.
	baseOrigin
	chartOrigin
	fileOrigin
)

// open returns the files of an origin, and gets each only once.
func (r *Renderer) open(ctx context.Context, o origin) (*repository, error) {
	return remember(ctx, &r.memo, o, func() (*repository, error) {
		switch {
		case r.parent != nil:
			return r.parent.ask(o)
		case o.Kind == chartOrigin:
			return r.pullChart(ctx, chartRef{strings.TrimSuffix(o.URL, "/"), o.Chart, o.Version})
		case o.Kind == fileOrigin:
			data, err := r.getFile(ctx, o.URL)
			return &repository{storage: newMemory(filetree.Tree{downloaded: {Data: data}})}, err
		case o.Kind == baseOrigin:
			ref, err := fetch.Parse(o.URL)
			if err != nil {
				return nil, err
			}
			return r.clone(ctx, ref.Git)
		}
		return r.openGit(ctx, o)
	})
}

func (r *Renderer) git(ctx context.Context, repoURL, revision, tagPrefix string) (*repository, error) {
	return r.open(ctx, origin{Kind: gitOrigin, URL: repoURL, Version: revision, TagPrefix: tagPrefix})
}

func (r *Renderer) chart(ctx context.Context, ref chartRef) (*repository, error) {
	return r.open(ctx, origin{Kind: chartOrigin, URL: ref.repo, Chart: ref.name, Version: ref.version})
}

func (r *Renderer) download(ctx context.Context, url string) ([]byte, error) {
	repo, err := r.open(ctx, origin{Kind: fileOrigin, URL: url})
	if err != nil {
		return nil, err
	}
	return repo.read(downloaded)
}

// openGit returns a local directory, whatever the revision, or else an outside repository.
func (r *Renderer) openGit(ctx context.Context, o origin) (*repository, error) {
	bare := strings.TrimSuffix(strings.TrimSuffix(o.URL, "/"), ".git")
	for _, spelling := range []string{o.URL, bare, bare + ".git"} {
		if tree, ok := r.Local[spelling]; ok {
			// Applications that publish one directory have a URL each, and share the tree and so its index.
			index := func() (memory, error) { return newMemory(tree), nil }
			files, err := remember(ctx, &r.memo, fmt.Sprintf("local %p", tree), index)
			return &repository{label: spelling, revision: unpublished, storage: files}, err
		}
	}
	if strings.HasPrefix(o.URL, "cnoe://") {
		return nil, unsupported("%s is not a directory of these packages", o.URL)
	}
	if strings.HasPrefix(o.URL, "git://") || strings.HasPrefix(o.URL, "/") {
		return nil, unsupported("%s is neither an HTTP nor an SSH URL", fetch.Redact(o.URL))
	}
	if err := r.mayFetch(o.URL); err != nil {
		return nil, err
	}
	g, err := fetch.Repository(o.URL, o.Version, o.TagPrefix)
	if err != nil {
		return nil, err
	}
	return r.clone(ctx, g)
}

func (r *Renderer) clone(ctx context.Context, g *fetch.Git) (*repository, error) {
	root, err := r.Fetcher.Fetch(ctx, g)
	if errors.Is(err, fetch.ErrNotCached) {
		return nil, notCached(g.String())
	}
	top := *g
	top.Dir, top.Ref = "", ""
	return &repository{label: top.String(), revision: filepath.Base(root), storage: disk(root)}, err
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
