package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// remote is a repository that has listed its refs.
type remote struct {
	refs *packp.AdvRefs
	// upload asks a server for a pack. It may be called once.
	upload func(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
	// local has the objects of a repository on this machine, for which there is no upload.
	local storer.EncodedObjectStorer
	close func()
}

func connect(ctx context.Context, a address) (*remote, error) {
	switch a.scheme {
	case "file":
		return openLocal(a)
	case "ssh":
		return connectSSH(ctx, a)
	}
	return connectHTTP(ctx, a)
}

func openLocal(a address) (*remote, error) {
	dir := filepath.FromSlash(a.path)
	if filepath.VolumeName(dir[1:]) != "" {
		dir = dir[1:] // file:///C:/repo
	}
	repo, err := git.PlainOpenWithOptions(dir, &git.PlainOpenOptions{EnableDotGitCommonDir: true})
	if err != nil {
		return nil, err
	}
	refs := packp.NewAdvRefs()
	if head, err := repo.Head(); err == nil {
		refs.Head = new(head.Hash())
	}
	all, err := repo.References()
	if err != nil {
		return nil, err
	}
	err = all.ForEach(func(ref *plumbing.Reference) error {
		if ref.Name().IsTag() {
			for tag, err := repo.TagObject(ref.Hash()); err == nil; tag, err = repo.TagObject(tag.Target) {
				refs.Peeled[ref.Name().String()] = tag.Target
			}
		}
		return refs.AddReference(ref)
	})
	return &remote{refs: refs, local: repo.Storer, close: func() {}}, err
}

// download puts the target's objects in store, and returns how many bytes that took.
// It stops when that is more than limit.
func (r *remote) download(ctx context.Context, t target, store storer.Storer, limit int64) (int64, error) {
	request := packp.NewUploadPackRequest()
	wants, history := r.wants(t)
	request.Wants = wants
	for _, c := range []capability.Capability{
		capability.OFSDelta, capability.Sideband64k, capability.NoProgress, capability.Shallow,
	} {
		if r.refs.Capabilities.Supports(c) {
			if err := request.Capabilities.Set(c); err != nil {
				return 0, err
			}
		}
	}
	if !history && request.Capabilities.Supports(capability.Shallow) {
		request.Depth = packp.DepthCommits(1)
	}
	response, err := r.upload(ctx, request)
	if err != nil {
		if strings.Contains(err.Error(), "not our ref") {
			return 0, r.noRef(t.commit)
		}
		return 0, err
	}
	defer func() { _ = response.Close() }()
	pack := &io.LimitedReader{R: response, N: limit + 1}
	if request.Capabilities.Supports(capability.Sideband64k) {
		pack.R = sideband.NewDemuxer(sideband.Sideband64k, response)
	}
	if err := packfile.UpdateObjectStorage(store, pack); err != nil && pack.N > 0 {
		return 0, cmp.Or(ctx.Err(), fmt.Errorf("the download failed: %w", err))
	}
	return limit + 1 - pack.N, nil
}

var (
	errEmpty    = errors.New("the repository has no commits")
	errNotFound = errors.New("no such repository, or your credentials may not read it")
)
