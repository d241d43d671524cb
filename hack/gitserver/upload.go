package gitserver

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/revlist"
)

func (r *Repo) advertise(out io.Writer, prefix ...[]byte) error {
	r.server.mutex.Lock()
	defer r.server.mutex.Unlock()
	r.server.counts.Listings++
	refs := packp.NewAdvRefs()
	refs.Prefix, refs.References, refs.Peeled = prefix, r.refs, r.peeled
	if head, ok := r.refs["refs/heads/main"]; ok {
		refs.Head = &head
	}
	offered := "shallow ofs-delta side-band-64k symref=HEAD:refs/heads/main"
	if !r.server.options.TipsOnly {
		offered += " " + capability.AllowReachableSHA1InWant.String()
	}
	return cmp.Or(refs.Capabilities.Decode([]byte(offered)), refs.Encode(out))
}

// upload answers a client that has nothing yet. Any depth is taken as one.
func (r *Repo) upload(in io.Reader, out io.Writer) error {
	request := packp.NewUploadRequest()
	if err := request.Decode(in); err != nil {
		return err
	}
	r.server.mutex.Lock()
	defer r.server.mutex.Unlock()
	var (
		roots, extra []plumbing.Hash
		update       packp.ShallowUpdate
	)
	for _, want := range request.Wants {
		isTip := slices.Contains(slices.Collect(maps.Values(r.refs)), want)
		if r.store.HasEncodedObject(want) != nil || r.server.options.TipsOnly && !isTip {
			return pktline.NewEncoder(out).Encodef("ERR upload-pack: not our ref %s", want)
		}
		if request.Depth.IsZero() {
			roots = append(roots, want)
			continue
		}
		if tag, err := object.GetTag(r.store, want); err == nil {
			extra, want = append(extra, want), tag.Target
		}
		commit, err := object.GetCommit(r.store, want)
		if err != nil {
			return err
		}
		extra, update.Shallows = r.contents(commit.TreeHash, append(extra, want)), append(update.Shallows, want)
	}
	objects, err := revlist.Objects(r.store, roots, nil)
	if err != nil {
		return err
	}
	if request.Depth.IsZero() {
		r.server.counts.FullPacks++
	} else {
		r.server.counts.ShallowPacks++
		err = update.Encode(out)
	}
	if err := cmp.Or(err, pktline.NewEncoder(out).EncodeString("NAK\n")); err != nil {
		return err
	}
	objects = append(objects, extra...)
	plumbing.HashesSort(objects)
	if !request.Capabilities.Supports(capability.Sideband64k) {
		_, err = packfile.NewEncoder(out, r.store, false).Encode(slices.Compact(objects), 0)
		return err
	}
	muxer := sideband.NewMuxer(sideband.Sideband64k, out)
	_, err = packfile.NewEncoder(muxer, r.store, false).Encode(slices.Compact(objects), 0)
	return cmp.Or(err, pktline.NewEncoder(out).Flush())
}

// contents appends an object and all below it. Unlike the library's walk, it takes any file name.
func (r *Repo) contents(hash plumbing.Hash, list []plumbing.Hash) []plumbing.Hash {
	if r.store.HasEncodedObject(hash) != nil {
		return list
	}
	if tree, err := object.GetTree(r.store, hash); err == nil {
		for _, entry := range tree.Entries {
			list = r.contents(entry.Hash, list)
		}
	}
	return append(list, hash)
}
