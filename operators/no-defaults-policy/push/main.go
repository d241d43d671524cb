// Push builds a Go program into an image for an idpbuilder cluster's nodes,
// pushes it to Gitea's registry, and prints its digest.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/image"
)

func main() {
	idpbuilder := flag.String("idpbuilder", "idpbuilder", "the idpbuilder program")
	name := flag.String("name", "localdev", "the cluster")
	repository := flag.String("repository", "no-defaults-policy", "the image's name")
	source := flag.String("package", ".", "the Go package to build")
	flag.Parse()
	if err := run(*idpbuilder, *name, *repository, *source); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(idpbuilder, name, repository, source string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	architecture, err := image.Architecture(ctx, name)
	if err != nil {
		return err
	}
	registry, err := image.Gitea(ctx, idpbuilder, name)
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "building for linux/"+architecture)
	program, err := image.Compile(ctx, source, architecture)
	if err != nil {
		return err
	}
	built, err := image.Of(program, architecture)
	if err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "pushing to", registry.Host)
	digest, err := registry.Push(ctx, repository, built)
	if err == nil {
		_, err = fmt.Println(digest)
	}
	return err
}
