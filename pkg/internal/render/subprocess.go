package render

import (
	"context"
	"encoding/gob"
	"io"
	"log"
	"os"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/limit"
)

// workerArgument looks like a flag, so that a program which does not know it refuses it.
const workerArgument = "--idpbuilder-render-worker"

// IsSubprocess reports whether this package started the process, whose arguments are args: as a worker,
// or through kustomize as its helm command. A program that renders must ask first of all.
func IsSubprocess(args []string) bool { return isWorker(args) || isHelmCall(args) }

func isWorker(args []string) bool { return slices.Equal(args, []string{workerArgument}) }

// RunSubprocess does the work of a process for which IsSubprocess holds, and returns its exit code.
func RunSubprocess(args []string) int {
	log.SetOutput(io.Discard) // Helm and kustomize log what they tolerate.
	limit.Fit()
	if isWorker(args) {
		return serve()
	}
	return serveAsHelm(args)
}

// parent is a worker's line to the Renderer that started it.
type parent struct {
	encoder *gob.Encoder
	decoder *gob.Decoder
	// held is the latest of the user's own trees.
	held   memory
	heldID string
}

// serve does tasks until the Renderer has gone.
func serve() int {
	_ = os.MkdirAll(os.TempDir(), 0o700) // Only kustomize's charts need it, and they say so.
	// The input is read all the time, so that even a busy worker ends with a Renderer that was killed.
	input, feed := io.Pipe()
	go func() {
		_, _ = io.Copy(feed, os.Stdin)
		limit.KillChildren(os.Getpid())
		os.Exit(1)
	}()
	p := &parent{encoder: gob.NewEncoder(os.Stdout), decoder: gob.NewDecoder(input)}
	for {
		var t task
		if p.decoder.Decode(&t) != nil {
			return 1
		}
		r := &Renderer{KubeVersion: t.KubeVersion, LocalOnly: t.LocalOnly, parent: p}
		output, err := r.do(context.Background(), t)
		if err == nil {
			err = r.hold(output.Documents) // here too, so that the parent never reads more
		}
		if err != nil {
			output = Output{}
		}
		if p.encoder.Encode(reply{Output: output, Error: portable(err)}) != nil {
			return 1
		}
	}
}

func (r *Renderer) do(ctx context.Context, t task) (Output, error) {
	switch {
	case t.Document == yamldoc.Document{}:
		return r.buildOnDisk(ctx, t.Dir, t.Root)
	case t.Document.Kind() == "ApplicationSet":
		apps, err := r.expand(ctx, t.Document)
		return Output{Documents: apps}, err
	}
	jobs, err := r.jobs(t.Document)
	if err != nil {
		return Output{}, err
	}
	return jobs[t.Source].render(ctx)
}

// ask gets a repository from the Renderer.
func (p *parent) ask(o origin) (*repository, error) {
	if err := p.encoder.Encode(reply{Need: &o, HeldID: p.heldID}); err != nil {
		return nil, err
	}
	var s supply
	if err := p.decoder.Decode(&s); err != nil {
		return nil, err
	}
	repo := &repository{label: s.Label, revision: s.Revision}
	switch {
	case s.Dir != "":
		repo.storage = disk(s.Dir)
	case s.TreeID == p.heldID:
		repo.storage = p.held
	case s.Revision == unpublished:
		p.held, p.heldID = newMemory(s.Tree), s.TreeID
		repo.storage = p.held
	default:
		repo.storage = newMemory(s.Tree)
	}
	return repo, s.Error.unpack()
}
