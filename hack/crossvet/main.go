// Crossvet runs go vet's analyzers on the module in the working directory, tests included, for other systems.
//
//	crossvet windows/amd64 darwin/arm64
//
// go vet would compile every dependency for each system. This reads their declarations from source, and checks the
// bodies of their functions only in the files that make system calls.
package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/suite/vet"
	"golang.org/x/tools/go/packages"
)

func main() {
	if err := run(".", os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run returns each finding once, with the systems that have it.
func run(dir string, systems []string) error {
	if len(systems) == 0 {
		return errors.New("usage: crossvet GOOS/GOARCH [GOOS/GOARCH ...]")
	}
	source, err := newSource(dir)
	if err != nil {
		return err
	}
	systemsOf := map[string][]string{}
	for _, system := range systems {
		findings, err := check(source, system)
		if err != nil {
			return fmt.Errorf("%s: %w", system, err)
		}
		// A package's files are seen again with its tests.
		for _, finding := range slices.Compact(slices.Sorted(slices.Values(findings))) {
			systemsOf[finding] = append(systemsOf[finding], system)
		}
	}
	for _, finding := range slices.Sorted(maps.Keys(systemsOf)) {
		err = errors.Join(err, fmt.Errorf("%s (%s)", finding, strings.Join(systemsOf[finding], ", ")))
	}
	return err
}

func check(source *source, system string) (findings []string, err error) {
	ours, err := source.load(system)
	if err != nil {
		return nil, err
	}
	for pkg := range packages.Postorder(ours) {
		findings = append(findings, compileErrors(pkg, slices.Contains(ours, pkg))...)
	}
	if len(findings) > 0 {
		return findings, nil
	}
	for _, pkg := range ours {
		// The analyzers would learn untrue facts from the emptied functions, such as that they never return.
		maps.DeleteFunc(pkg.Imports, func(_ string, other *packages.Package) bool { return !slices.Contains(ours, other) })
		pkg.IllTyped = false
	}
	graph, err := checker.Analyze(vet.Suite, ours, nil)
	if err != nil {
		return nil, err
	}
	for _, action := range graph.Roots {
		if action.Err != nil {
			return nil, fmt.Errorf("%s: %w", action, action.Err)
		}
		for _, diagnostic := range action.Diagnostics {
			findings = append(findings, fmt.Sprintf("%s: %s", source.files.Position(diagnostic.Pos), diagnostic.Message))
		}
	}
	return findings, nil
}

func compileErrors(pkg *packages.Package, ours bool) (found []string) {
	for _, err := range pkg.Errors {
		if err.Kind != packages.TypeError {
			found = append(found, err.Error())
		}
	}
	for _, err := range pkg.TypeErrors {
		if ours || !err.Soft { // emptied functions leave imports unused
			found = append(found, err.Error())
		}
	}
	return found
}
