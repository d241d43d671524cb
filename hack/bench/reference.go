//go:build unix

package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"time"
)

// rest is how long the platform is left alone before its memory is read.
const rest = 2 * time.Minute

// measureReference makes the whole reference platform, and brings it back in each way.
func (b *bench) measureReference(ctx context.Context) error {
	// The first fills the image cache, so only its memory is read. One more is made for the times.
	for i := 0; i < b.runs || i == b.runs && b.wants("reference"); i++ {
		err := b.withCluster(ctx, func() error {
			made, err := b.timed(ctx, "create", "--port", b.port)
			if err == nil && i < b.runs && b.wants("memory") {
				err = b.measureNodeMemory(ctx)
			}
			if err != nil || i == 0 || !b.wants("reference") {
				return err
			}
			b.references = append(b.references, made)
			return b.inTurn(ctx, []turn{
				{nil, []string{"snapshot", "save", "--force", b.snapshot()}},
				{nil, []string{"stop"}},
				{&b.starts, []string{"start"}},
				{&b.restores, []string{"snapshot", "restore", b.snapshot()}},
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// measureSecond replaces the running platform by one that is made from a snapshot of it.
func (b *bench) measureSecond(ctx context.Context) error {
	return b.inTurn(ctx, []turn{
		{nil, []string{"snapshot", "save", "--force", b.snapshot()}},
		{nil, []string{"delete"}},
		{&b.seconds, []string{"create", "--from-snapshot", b.snapshot(), "-p", smallPackage}},
	})
}

func (b *bench) snapshot() string { return filepath.Join(b.dir, "bench.snapshot") }

// turn is one of idpbuilder's commands, and where its time goes if that is wanted.
type turn struct {
	into *[]creation
	args []string
}

func (b *bench) inTurn(ctx context.Context, turns []turn) error {
	for _, one := range turns {
		if one.into == nil {
			began := time.Now()
			if err := b.runAll(ctx, slices.Concat([]string{b.binary}, one.args, []string{"--name", clusterName})); err != nil {
				return err
			}
			log.Printf("%s: %.1f s", one.args[0], time.Since(began).Seconds())
			continue
		}
		made, err := b.timed(ctx, one.args...)
		if err != nil {
			return err
		}
		log.Printf("%s: %.1f s", one.args[0], made.seconds)
		*one.into = append(*one.into, made)
	}
	return nil
}

// measureNodeMemory reads the working set as metrics-server has it.
func (b *bench) measureNodeMemory(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(rest):
	}
	out, err := b.output(ctx, "kubectl", "top", "nodes", "--no-headers")
	if err != nil {
		return err
	}
	var name, cpu, share string
	var used int
	if _, err := fmt.Sscanf(string(out), "%s %s %s %dMi", &name, &cpu, &share, &used); err != nil {
		return fmt.Errorf("reading %q from kubectl top: %w", out, err)
	}
	b.nodeMiB = append(b.nodeMiB, float64(used))
	pods, err := b.output(ctx, "kubectl", "top", "pods", "--all-namespaces", "--sort-by", "memory")
	log.Printf("the node has %d MiB in use:\n%s", used, pods)
	return err
}
