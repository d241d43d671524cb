package render

import (
	"encoding/gob"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

const (
	// maxBorrowed bounds what a worker keeps of trees from one task to the next. It counts towards the next one's limit.
	maxBorrowed = 32 << 20
	// nameCost estimates the memory of a file in a tree's index.
	nameCost = 200
)

// parent is a worker's line to the Renderer that started it.
type parent struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
	// trees are those that it has borrowed, by their IDs, and size is what they take.
	trees map[string]borrowed
	size  int
	// apis is what charts are told that the cluster serves.
	apis []string
}

func (p *parent) forgetIfFull() {
	if p.trees == nil || p.size > maxBorrowed {
		p.trees, p.size = map[string]borrowed{}, 0
	}
}

func (p *parent) call(question reply, answer any) error {
	if err := p.encoder.Encode(question); err != nil {
		return err
	}
	return p.decoder.Decode(answer)
}

// ask gets a repository from the Renderer.
func (p *parent) ask(o origin) (*repository, error) {
	var s supply
	if err := p.call(reply{Need: &o}, &s); err != nil {
		return nil, err
	}
	if err := s.Error.unpack(); err != nil {
		return nil, err
	}
	if s.Dir != "" {
		return &repository{label: s.Label, revision: s.Revision, storage: disk(s.Dir)}, nil
	}
	if _, known := p.trees[s.TreeID]; !known {
		var names filetree.Tree
		if err := p.call(reply{Want: &want{TreeID: s.TreeID}}, &names); err != nil {
			return nil, err
		}
		p.trees[s.TreeID] = borrowed{newMemory(names), p, s.TreeID, filetree.Tree{}}
		p.size += len(names) * nameCost
	}
	return &repository{label: s.Label, revision: s.Revision, storage: p.trees[s.TreeID]}, nil
}

// borrowed is a tree of the Renderer's, whose files are sent as they are first read.
type borrowed struct {
	storage
	from     *parent
	id       string
	received filetree.Tree
}

func (b borrowed) read(name string) ([]byte, error) {
	if _, ok := b.received[name]; !ok {
		var one filetree.Tree
		if err := b.from.call(reply{Want: &want{b.id, name}}, &one); err != nil {
			return nil, err
		}
		b.received[name] = one[name]
		b.from.size += len(one[name].Data)
	}
	return b.received[name].Data, nil
}
