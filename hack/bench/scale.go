//go:build unix

package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const manyApplications = 50

// measureScale deploys as many new Applications in each way. The second finds the first's, so the order alternates.
func (b *bench) measureScale(ctx context.Context) error {
	ways := []func(context.Context) error{b.scaleByPackage, b.scaleByHand}
	if len(b.many)%2 == 1 {
		slices.Reverse(ways)
	}
	for _, way := range ways {
		time.Sleep(pause)
		if err := way(ctx); err != nil {
			return err
		}
	}
	log.Printf("%d Applications: %.1f s; by hand: %.1f s", manyApplications, b.many, b.manyByHand)
	return nil
}

func (b *bench) scaleByPackage(ctx context.Context) error {
	files := map[string]string{}
	for i := range manyApplications {
		name := fmt.Sprint("scale-", i)
		files["scale/"+name+".yaml"] = application(name, "cnoe://"+name, ".")
		files["scale/"+name+"/value.yaml"] = configMap(name, "0")
	}
	if err := b.write(files); err != nil {
		return err
	}
	made, err := b.create(ctx, filepath.Join(b.dir, "scale"))
	if err == nil {
		b.many = append(b.many, made.seconds)
	}
	return err
}

// scaleByHand has one repository, and one watch in place of kubectl wait, which would ask for each in turn.
func (b *bench) scaleByHand(ctx context.Context) error {
	repository, err := b.prepareClone(ctx)
	if err != nil {
		return err
	}
	files := map[string]string{}
	for i := range manyApplications {
		name := fmt.Sprint("by-hand-", i)
		files["by-hand.yaml"] += "---\n" + application(name, repository, name)
		files["pushed/"+name+"/value.yaml"] = configMap(name, "0")
	}
	if err := cmp.Or(b.write(files), b.commit(ctx, "many")); err != nil {
		return err
	}
	began := time.Now()
	err = b.runAll(ctx, b.git("push"), []string{"kubectl", "apply", "-f", filepath.Join(b.dir, "by-hand.yaml")})
	if err == nil {
		err = b.awaitHealthy(ctx, "by-hand-", manyApplications)
	}
	if err == nil {
		b.manyByHand = append(b.manyByHand, time.Since(began).Seconds())
	}
	return err
}

// awaitHealthy returns once some Applications whose names have a prefix have been synced and healthy.
func (b *bench) awaitHealthy(ctx context.Context, prefix string, count int) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	watch := b.command(ctx, "kubectl", "get", "applications", "-n", "argocd", "--watch", "--no-headers")
	out, err := watch.StdoutPipe()
	if err == nil {
		err = watch.Start()
	}
	defer func() { cancel(); _ = watch.Wait() }() // It is interrupted.
	if err != nil {
		return err
	}
	return readUntilHealthy(out, prefix, count)
}

func readUntilHealthy(table io.Reader, prefix string, count int) error {
	healthy := map[string]bool{}
	for lines := bufio.NewScanner(table); len(healthy) < count; {
		if !lines.Scan() {
			return fmt.Errorf("only %d of %d Applications have become healthy", len(healthy), count)
		}
		cells := strings.Fields(lines.Text())
		if len(cells) >= 3 && strings.HasPrefix(cells[0], prefix) && cells[1] == "Synced" && cells[2] == "Healthy" {
			healthy[cells[0]] = true
		}
	}
	return nil
}
