//go:build unix

// Bench measures idpbuilder beside the same work done by hand, and prints the results as Markdown.
// It runs from the top of the checkout, with kind, kubectl and git on the PATH. docs/performance.md has the method.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const allRows = "create,second,unchanged,save,source,scale,registry,reference,memory"

type options struct {
	runs, saves         int
	rows                []string
	binary, port        string
	argoCD, registryLog string
}

func (o options) wants(row string) bool { return slices.Contains(o.rows, row) }

func main() {
	log.SetFlags(log.Ltime)
	o, err := parseFlags()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(2)
	}
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func parseFlags() (o options, err error) {
	flag.IntVar(&o.runs, "runs", 5, "how many clusters to measure on each side")
	flag.IntVar(&o.saves, "saves", 9, "how many saves, pushes and unchanged runs to measure")
	rows := flag.String("rows", allRows, "what to measure")
	flag.StringVar(&o.binary, "binary", "bin/idpbuilder", "the program to measure")
	flag.StringVar(&o.port, "port", "18443", "a free port for the platform")
	flag.StringVar(&o.argoCD, "argocd", "", "the `directory` of Argo CD's Go module, for the baseline's manifests")
	flag.StringVar(&o.registryLog, "registry-log", testbedLog(),
		"the access `log` of the registry that serves every image")
	flag.Parse()
	o.rows = strings.Split(*rows, ",")
	for _, row := range o.rows {
		if !slices.Contains(strings.Split(allRows, ","), row) {
			return o, fmt.Errorf("-rows: %q is not one of %s", row, allRows)
		}
	}
	switch {
	case flag.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case o.runs < 1 || o.saves < 1:
		return o, errors.New("-runs and -saves must be at least 1")
	case o.wants("create") && o.argoCD == "":
		return o, errors.New("the row create needs -argocd: run `make bench`")
	}
	return o, nil
}

// testbedLog returns the registry's log on the testbed, and nothing elsewhere.
func testbedLog() string {
	if os.Getenv("IDP_TESTBED") == "" {
		return ""
	}
	dir := cmp.Or(os.Getenv("TESTBED_DIR"), "/var/cache/"+cmp.Or(os.Getenv("TESTBED_NAME"), "idp-testbed"))
	return filepath.Join(dir, "run", "registry.log")
}

// run prints what was measured, also after a failure.
func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "idpbuilder-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	b := &bench{options: o, dir: dir}
	err = b.measure(ctx)
	fmt.Print(b.markdown(o))
	return err
}

// bench is one run of the benchmark.
type bench struct {
	options
	results
	// dir holds the kubeconfig and the packages.
	dir string
}

func (b *bench) measure(ctx context.Context) error {
	if slices.ContainsFunc(b.rows, func(row string) bool { return row != "reference" && row != "memory" }) {
		if err := b.measureCore(ctx); err != nil {
			return err
		}
	}
	if b.wants("reference") || b.wants("memory") {
		return b.measureReference(ctx)
	}
	return nil
}

func (b *bench) measureCore(ctx context.Context) error {
	// The first cluster fills the image cache, so its own time does not count.
	err := b.withPlatform(ctx, func(made creation) error {
		b.first = made
		if b.wants("unchanged") {
			if err := b.measureUnchanged(ctx); err != nil {
				return err
			}
		}
		if b.wants("save") {
			if err := b.measureSaves(ctx); err != nil {
				return err
			}
		}
		if b.wants("source") {
			return b.measureSource(ctx)
		}
		return nil
	})
	if err != nil || !slices.ContainsFunc([]string{"create", "second", "scale", "registry"}, b.wants) {
		return err
	}
	for range b.runs {
		if err := b.round(ctx); err != nil {
			return err
		}
	}
	return nil
}

// round makes one cluster on each side, so that a change in the machine's load reaches both.
func (b *bench) round(ctx context.Context) error {
	if b.wants("create") {
		if err := b.measureBaseline(ctx); err != nil {
			return err
		}
	}
	return b.withPlatform(ctx, func(made creation) error {
		b.creates = append(b.creates, made)
		if b.wants("second") {
			if err := b.measureSecond(ctx); err != nil {
				return err
			}
		}
		if b.wants("scale") {
			return b.measureScale(ctx)
		}
		return nil
	})
}
