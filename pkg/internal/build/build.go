// Package build makes images from source, with the user's container engine or with any command.
package build

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
)

// TagPrefix starts each tag that stands for an image's content.
const TagPrefix = "idp-"

// Builder builds for one cluster.
type Builder struct {
	// Engine is the command of Docker, Podman or nerdctl.
	Engine string
	// Cluster keeps the builds for two clusters apart, which may run at once.
	Cluster string
	// Architecture is that of the nodes, or empty if it is not known.
	Architecture string
	// Foreign says that the engine may have another.
	Foreign bool
	Debug   func(string)
}

// Name returns what the engine calls the last build of an image. One tag for all keeps them from piling up.
func (b Builder) Name(image plan.Image) string {
	return fmt.Sprintf("%s:idpbuilder-%.4x", image.Name, sha256.Sum256([]byte(b.Cluster+" "+image.Key())))
}

// Build returns the tag that stands for what it has built. A build that fails is a *Failure.
func (b Builder) Build(ctx context.Context, sources Sources, say func(string)) (tag string, _ error) {
	image, name := sources.Image, b.Name(sources.Image)
	words := image.Command
	if len(words) == 0 {
		words = b.buildCommand(sources, name)
	} else {
		// So a command that leaves no image cannot pass the last one off as its own. There may be none.
		_ = exec.CommandContext(ctx, b.Engine, "rmi", "--no-prune", name).Run()
	}
	env := []string{"IMAGE=" + name, "ENGINE=" + b.Engine, "ARCHITECTURE=" + b.Architecture}
	if err := b.run(ctx, image, "build", sources.Context, words, env, say); err != nil {
		return "", err
	}
	// The ID would do, but for the attestations that some builders add, which differ each time.
	const content = "{{.Architecture}} {{json .RootFS}} {{json .Config}}"
	described, err := exec.CommandContext(ctx, b.Engine, "image", "inspect", "--format", content, name).Output()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		return "", &Failure{Image: image, Doing: "build", Err: fmt.Errorf(
			"it left no image in %s under the name that $IMAGE gives, which was %s", b.Engine, name)}
	}
	return fmt.Sprintf("%s%.8x", TagPrefix, sha256.Sum256(described)), nil
}

func (b Builder) buildCommand(sources Sources, name string) []string {
	image := sources.Image
	words := []string{b.Engine, "build", "--tag", name, "--file", sources.Dockerfile}
	if image.Target != "" {
		words = append(words, "--target="+image.Target)
	}
	if b.Foreign && b.Architecture != "" {
		words = append(words, "--platform=linux/"+b.Architecture)
	}
	for _, arg := range slices.Sorted(maps.Keys(image.Args)) {
		words = append(words, "--build-arg="+arg+"="+image.Args[arg])
	}
	return append(words, ".")
}

// Push sends the last build of an image to the registry in its name, under its tag.
func (b Builder) Push(ctx context.Context, image plan.Image, say func(string)) error {
	tagged := image.Name + ":" + image.Built.Tag
	for _, words := range [][]string{{"tag", b.Name(image), tagged}, {"push", tagged}, {"rmi", tagged}} {
		if err := b.run(ctx, image, "push", "", append([]string{b.Engine}, words...), nil, say); err != nil {
			return err
		}
	}
	return nil
}

func (b Builder) run(
	ctx context.Context, image plan.Image, doing, dir string, words, env []string, say func(string),
) error {
	output := &transcript{each: func(line string) { say(line); b.Debug(image.Name + ": " + line) }}
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Dir, command.Stdout, command.Stderr = dir, output, output
	command.Env = append(command.Environ(), env...)
	// An engine that is killed leaves its build running.
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(os.Interrupt) }, 2*time.Second
	switch err := command.Run(); {
	case ctx.Err() != nil:
		return fmt.Errorf("the %s of the image %s: %w", doing, image.Name, context.Cause(ctx))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // A build tool may leave its daemon running.
		return &Failure{Image: image, Doing: doing, Err: fmt.Errorf("%s: %w", words[0], err), Output: output.lines()}
	}
	return nil
}

// Failure is a build or a push that has failed. Nothing has been deployed.
type Failure struct {
	Image  plan.Image
	Doing  string
	Err    error
	Output []string
}

func (f *Failure) Error() string {
	text := fmt.Sprintf("%s: the %s of the image %s failed, so nothing was deployed: %v",
		f.Image.At, f.Doing, f.Image.Name, f.Err)
	if len(f.Output) > 0 {
		text += "\n\n  | " + strings.Join(f.Output, "\n  | ")
	}
	return text
}
