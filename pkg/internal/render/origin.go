package render

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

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
	// ownOrigin is a Git repository if it is the user's own, and otherwise unsupported.
	ownOrigin
	// baseOrigin is an outside Git repository as a kustomization writes it, with its directory and ref in the URL.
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
		case o.Kind == gitOrigin || o.Kind == ownOrigin:
			return r.openGit(ctx, o)
		case o.Kind == chartOrigin:
			return r.pullChart(ctx, chartRef{strings.TrimSuffix(o.URL, "/"), o.Chart, o.Version})
		}
		if err := r.mayFetch(o.URL); err != nil {
			return nil, err
		}
		if o.Kind == fileOrigin {
			return share(ctx, r, o, func() (*repository, error) { return r.getFile(ctx, o.URL) })
		}
		ref, err := fetch.Parse(o.URL)
		if err != nil {
			return nil, err
		}
		return r.clone(ctx, ref.Git)
	})
}

// own returns the user's files at a URL, or nil. A local directory is the same at every revision.
func (r *Renderer) own(o origin) (*Files, error) {
	if r.Own != nil {
		if files, err := r.Own(o.URL, o.Version); files != nil || err != nil {
			return files, err
		}
	}
	bare := strings.TrimSuffix(strings.TrimSuffix(o.URL, "/"), ".git")
	for _, spelling := range []string{o.URL, bare, bare + ".git"} {
		if tree, ok := r.Local[spelling]; ok {
			return &Files{Label: spelling, Tree: tree}, nil
		}
	}
	return nil, nil
}

// openGit returns the user's own files, or else an outside repository.
func (r *Renderer) openGit(ctx context.Context, o origin) (*repository, error) {
	files, err := r.own(o)
	switch {
	case err != nil:
		return nil, err
	case files != nil:
		// Several URLs may stand for one tree, and share its index.
		index := func() (*memory, error) { return newMemory(files.Tree), nil }
		indexed, err := remember(ctx, &r.memo, fmt.Sprintf("local %p", files.Tree), index)
		return &repository{label: files.Label, revision: unpublished, storage: indexed}, err
	case o.Kind == ownOrigin || strings.HasPrefix(o.URL, "cnoe://"):
		return nil, unsupported("%s is not a directory of these packages", o.URL)
	case strings.HasPrefix(o.URL, "git://") || strings.HasPrefix(o.URL, "/"):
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

// repositoryURL returns the URL of a place's repository, without credentials.
func repositoryURL(g *fetch.Git) string {
	top := *g
	top.Dir, top.Ref = "", ""
	return top.String()
}

func (r *Renderer) clone(ctx context.Context, g *fetch.Git) (*repository, error) {
	return share(ctx, r, *g, func() (*repository, error) {
		root, err := r.checkout(ctx, g)
		_, isFault := errors.AsType[problem.List](err)
		switch {
		case err == nil:
			return &repository{label: repositoryURL(g), revision: filepath.Base(root), storage: disk(root)}, nil
		case errors.Is(err, fetch.ErrNotCached):
			return nil, notCached(g.String())
		case isFault || ctx.Err() != nil:
			return nil, err
		}
		return nil, unreachable{err}
	})
}

func (r *Renderer) checkout(ctx context.Context, g *fetch.Git) (root string, err error) {
	// What needs no network says nothing of the host, and does not depend on it.
	if r.Fetcher.Offline || plumbing.IsHash(g.Ref) {
		offline := r.Fetcher
		offline.Offline = true
		if root, err = offline.Fetch(ctx, g); r.Fetcher.Offline || !errors.Is(err, fetch.ErrNotCached) {
			return root, err
		}
	}
	host, tried := regexp.MustCompile(`^\w+://[^/]*|^[^:]*`).FindString(g.String()), false
	err = r.contact(ctx, host, isNetworkError, func() (err error) {
		tried = true
		root, err = r.Fetcher.Fetch(ctx, g)
		return err
	})
	if err != nil && !tried {
		err = fmt.Errorf("cannot fetch %s, as its host did not answer before: %w", g, err)
	}
	return root, err
}

func isNetworkError(err error) bool {
	return errors.As(err, new(*net.OpError)) || errors.As(err, new(*url.Error)) ||
		errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, io.EOF)
}

func notCached(what string) error {
	return unsupported("%s is not in the cache: run once without --offline", what)
}

// mayFetch says why an outside URL is not to be read.
func (r *Renderer) mayFetch(url string) error {
	switch {
	case strings.Contains(url, "{{") || strings.Contains(url, "<no value>"):
		// It is no fault, since the real cluster may have the label or annotation that it needs.
		return unsupported("the URL %s is not filled in: no generator gives that parameter here", fetch.Redact(url))
	case strings.HasPrefix(strings.TrimPrefix(strings.ToLower(url), "git::"), "file:"):
		return problem.New("%s is on this machine, where Argo CD cannot read it: use cnoe://DIR", url)
	case r.LocalOnly:
		return unsupported("%s needs the network", fetch.Redact(url))
	case regexp.MustCompile(`^(\w+://)?[^/]*\.svc(\.cluster\.local)?([:/]|$)`).MatchString(url):
		return unsupported("%s can be reached only inside the cluster", fetch.Redact(url))
	}
	return nil
}
