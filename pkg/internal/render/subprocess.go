package render

import (
	"context"
	"encoding/gob"
	"io"
	"log"
	"os"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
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
	p := &parent{encoder: gob.NewEncoder(os.Stdout), decoder: gob.NewDecoder(input), apis: clusterAPIs()}
	varying := newVariation()
	for {
		var t task
		if p.decoder.Decode(&t) != nil {
			return 1
		}
		p.forgetIfFull()
		r := (&Renderer{
			KubeVersion: t.KubeVersion, BuildOptions: t.BuildOptions, LocalOnly: t.LocalOnly, Repeatable: t.Repeatable,
			Clusters: t.Clusters, parent: p,
		}).newReader()
		varying.begin(t.Repeatable)
		output, err := r.do(context.Background(), t)
		output.Varies = append(output.Varies, varying.names()...)
		if err == nil {
			err = r.hold(sizeOf(output.Documents)) // here too, so that the parent never reads more
		}
		if err != nil {
			output = Output{}
		}
		if p.encoder.Encode(reply{Output: output, Trace: r.trace, Error: portable(err)}) != nil {
			return 1
		}
	}
}

func (r *reader) do(ctx context.Context, t task) (Output, error) {
	switch {
	case t.Document == yamldoc.Document{}:
		return r.buildOnDisk(ctx, t.Dir, t.Root)
	case t.Document.Kind() == "ApplicationSet":
		var warnings problem.List
		apps, err := r.expand(ctx, t.Document, &warnings)
		return Output{Documents: apps, Warnings: warnings}, err
	}
	jobs, err := r.jobs(t.Document)
	if err != nil {
		return Output{}, err
	}
	return jobs[t.Source].render(ctx)
}
