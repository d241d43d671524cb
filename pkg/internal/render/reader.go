package render

import (
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
)

// reader opens the repositories of one Application or ApplicationSet, and notes what is asked of each.
type reader struct {
	*Renderer
	trace  trace
	opened map[origin]*repository
}

// trace is all that a render has asked of its surroundings. Given the same answers, it would give the same output.
type trace struct {
	Asked map[origin]questions
	// Opened has the origins of Asked, each after the one that led to it.
	Opened []origin
	// Variables has those of Argo CD's build environment that were used.
	Variables map[string]bool
}

type questions map[question]bool

type question struct {
	Verb verb
	Name string
}

type verb int

const (
	askContent verb = iota + 1
	askLink
	askMode
	// askList is answered with the names in a directory, and the mode of each.
	askList
)

func (r *Renderer) newReader() *reader {
	return &reader{r, trace{Asked: map[origin]questions{}, Variables: map[string]bool{}}, map[origin]*repository{}}
}

func (t *trace) of(o origin) questions {
	if t.Asked[o] == nil {
		t.Asked[o], t.Opened = questions{}, append(t.Opened, o)
	}
	return t.Asked[o]
}

func (t *trace) add(more trace) {
	for _, o := range more.Opened {
		maps.Copy(t.of(o), more.Asked[o])
	}
	maps.Copy(t.Variables, more.Variables)
}

// open is the Renderer's, for a repository whose use is noted.
func (r *reader) open(ctx context.Context, o origin) (*repository, error) {
	if repo, ok := r.opened[o]; ok {
		return repo, nil
	}
	asked := r.trace.of(o)
	repo, err := r.Renderer.open(ctx, o)
	if err != nil {
		return nil, err
	}
	// What is on disk is a commit, which its revision stands for.
	if _, isCommit := repo.storage.(disk); !isCommit {
		repo = &repository{label: repo.label, revision: repo.revision, storage: noted{repo.storage, asked}}
	}
	r.opened[o] = repo
	return repo, nil
}

func (r *reader) git(ctx context.Context, repoURL, revision, tagPrefix string) (*repository, error) {
	return r.open(ctx, origin{Kind: gitOrigin, URL: repoURL, Version: revision, TagPrefix: tagPrefix})
}

func (r *reader) chart(ctx context.Context, ref chartRef) (*repository, error) {
	return r.open(ctx, origin{Kind: chartOrigin, URL: ref.repo, Chart: ref.name, Version: ref.version})
}

func (r *reader) download(ctx context.Context, url string) ([]byte, error) {
	repo, err := r.open(ctx, origin{Kind: fileOrigin, URL: url})
	if err != nil {
		return nil, err
	}
	return repo.read(downloaded)
}

// ownFiles returns the user's files that have been read.
func (r *reader) ownFiles(ctx context.Context) []string {
	var names []string
	for o, asked := range r.trace.Asked {
		repo, err := r.Renderer.open(ctx, o)
		if err != nil || !repo.isOwn() {
			continue
		}
		for q := range asked {
			if q.Verb == askContent || q.Verb == askLink {
				names = append(names, repo.at(q.Name).File)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// noted is a storage that notes what it is asked.
type noted struct {
	storage
	asked questions
}

func (n noted) stat(name string) (fs.FileMode, string, error) {
	mode, target, err := n.storage.stat(name)
	if mode&fs.ModeSymlink != 0 {
		n.asked[question{askLink, name}] = true
	} else if !n.asked[question{askList, path.Dir(name)}] {
		n.asked[question{askMode, name}] = true
	}
	return mode, target, err
}

func (n noted) list(dir string) ([]string, error) {
	n.asked[question{askList, dir}] = true
	return n.storage.list(dir)
}

func (n noted) read(name string) ([]byte, error) {
	n.asked[question{askContent, name}] = true
	return n.storage.read(name)
}
