package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/delta"
)

// pushDelta has Docker push an image to this process, and returns what writes the archive of its new layers.
// That needs a daemon which shares the loopback interface.
func (e *Engine) pushDelta(
	ctx context.Context, image, as, dir string, present map[digest.Digest]int64,
) (func(io.Writer) error, error) {
	if e.program != "docker" || runtime.GOOS != "linux" {
		return nil, errors.New("the engine is not Docker on Linux")
	}
	var inspected delta.Image
	described, err := e.run(ctx, "image", "inspect", "--format", "{{json .}}", image)
	if err := errors.Join(err, json.Unmarshal([]byte(described), &inspected)); err != nil {
		return nil, err
	} else if len(inspected.RepoTags) == 0 {
		return nil, errors.New("it has no tag, so it would be deleted with the one that a push needs")
	} else if !inspected.IsMostlyIn(present) {
		return nil, errors.New("much of it is new")
	}
	receiver, err := delta.NewReceiver(inspected, dir)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	name := listener.Addr().String() + "/" + receiver.Repository
	if _, err := e.run(ctx, "tag", inspected.ID.String(), name); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	defer func() { _, _ = e.run(context.WithoutCancel(ctx), "rmi", "--no-prune", name) }()

	pushing, giveUp := context.WithCancel(ctx)
	defer giveUp()
	unheard := time.AfterFunc(time.Second, giveUp) // A daemon that is elsewhere would try for long.
	server := http.Server{
		Handler: receiver, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		ConnState: func(net.Conn, http.ConnState) { unheard.Stop() },
	}
	go func() { _ = server.Serve(listener) }() // If it stops, the push fails.
	err = e.stream(pushing, nil, nil, "push", "--quiet", name)
	if err := errors.Join(err, server.Close()); err != nil {
		return nil, err
	}
	return receiver.Archive(as, present)
}
