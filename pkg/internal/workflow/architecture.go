package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// checkArchitecture refuses the packages whose images the nodes cannot run. A removal is never held up by it.
func (b *builder) checkArchitecture(ctx context.Context) error {
	limited := func(pkg *plan.Package) bool { return len(pkg.Spec.Architectures) > 0 }
	if b.engine == nil && b.client == nil || len(b.Remove) > 0 || !slices.ContainsFunc(b.plan.Packages, limited) {
		return nil
	}
	architecture, err := b.architecture(ctx)
	if err == nil && architecture != "" {
		b.in.problems.Add(unsupported(b.plan.Packages, architecture, b.in.plan.Catalog.Reference, b.state.Packages))
	}
	return err
}

// architecture returns the nodes', or nothing if they differ.
func (b *builder) architecture(ctx context.Context) (string, error) {
	if b.engine != nil {
		return b.engine.Architecture(ctx)
	}
	nodes, err := b.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", fmt.Errorf("listing the cluster's nodes: %w", err)
	}
	architecture := ""
	for _, node := range nodes.Items {
		if architecture != "" && architecture != node.Status.NodeInfo.Architecture {
			return "", nil
		}
		architecture = node.Status.NodeInfo.Architecture
	}
	return architecture, nil
}

func unsupported(packages []*plan.Package, architecture string, reference []string, installed []record.Package) (problems problem.List) {
	for _, pkg := range packages {
		var names []string
		for _, name := range pkg.Spec.Architectures {
			names = append(names, name.Value)
		}
		if len(names) == 0 || slices.Contains(names, architecture) {
			continue
		}
		advice := "leave the package out"
		if slices.ContainsFunc(installed, func(other record.Package) bool { return other.ID == pkg.ID }) {
			advice = "run `idpbuilder package remove " + pkg.Name + "`"
		} else if pkg.Builtin && slices.Contains(reference, pkg.ID) {
			advice = "add --without " + pkg.ID + " to go on without it"
		}
		if _, settable := pkg.Spec.Values["architectures"]; settable {
			advice += ", or give it an image for " + architecture + " and add --set '" + pkg.ID + ".architectures=[" + architecture + "]'"
		}
		problems.Errorf(pkg.Spec.Architectures[0].At, "%s runs only on %s, and the nodes are on %s: %s",
			pkg.Name, strings.Join(names, " and "), architecture, advice)
	}
	return problems
}
