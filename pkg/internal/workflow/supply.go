package workflow

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/private"
)

// supplied has the values that users give for Secrets, and what to tell them of those.
type supplied struct {
	values apply.Supplied
	// changed names the sources whose values differ from the cluster's, and kept those that only the cluster has.
	changed, kept []string
	problems      problem.List
}

// wanted is a key whose value the user supplies.
type wanted struct {
	spec.Key
	pkg    *plan.Package
	secret spec.Secret
	name   string
}

func wantedOf(p *plan.Plan) (all []wanted) {
	for _, pkg := range p.Packages {
		for _, secret := range pkg.Spec.Secrets {
			for _, namespace := range secret.Namespaces {
				keys := secret.Keys(namespace)
				for _, name := range slices.Sorted(maps.Keys(keys)) {
					if keys[name].Private() != "" {
						all = append(all, wanted{keys[name], pkg, secret, name})
					}
				}
			}
		}
	}
	return all
}

// supply reads the variables and files of the packages that the run has read. Where there is nothing, or for any
// other package, a value stays what the cluster's Secrets have. The client is nil for a cluster that is yet to be made.
func (r Run) supply(ctx context.Context, client *kube.Client, p *plan.Plan) (s supplied, err error) {
	all, before := wantedOf(p), apply.Supplied{}
	if len(all) > 0 && client != nil {
		if before, err = apply.LiveSupplied(ctx, client); err != nil {
			return s, err
		}
	}
	s.values = apply.Supplied{}
	for _, w := range all {
		from := apply.Source{Package: w.pkg.Name, From: w.Private()}
		value, found := r.readSupplied(w, &s.problems)
		switch old, had := before[from]; {
		case found:
			if s.values[from] = value; had && old != value {
				s.changed = append(s.changed, from.From)
			}
		case had:
			s.values[from], s.kept = old, append(s.kept, from.From)
		case !w.HasDefault() && w.pkg.Dir != "" && r.Building.trusts(w.pkg):
			s.problems.Errorf(w.secret.At, "the key %s of Secret %s comes from %s, which is missing or empty: supply it",
				w.name, w.secret.Name, from.From)
		}
	}
	s.changed, s.kept = sortedSet(s.changed), sortedSet(s.kept)
	return s, nil
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (r Run) readSupplied(w wanted, problems *problem.List) (value string, found bool) {
	if w.pkg.Dir == "" {
		return "", false
	} else if !r.Building.trusts(w.pkg) {
		problems.Errorf(w.secret.At, "Secret %s would give %s to pods from %s: if you mean that, give --trust %s",
			w.secret.Name, w.Private(), w.pkg.Origin, w.pkg.Name)
		return "", false
	}
	value, found, err := private.Read(w.pkg.Dir, w.Key)
	if err != nil {
		problems.Errorf(w.secret.At, "the key %s of Secret %s: %v", w.name, w.secret.Name, err)
	}
	return value, found
}

// suppliedFiles returns the files that a plan's Secrets read.
func suppliedFiles(p *plan.Plan) (files []string) {
	for _, w := range wantedOf(p) {
		if w.File != "" && w.pkg.Dir != "" {
			files = append(files, private.Path(w.pkg.Dir, w.File))
		}
	}
	return sortedSet(files)
}

// checkSuppliedFiles refuses a Secret's file that is among what any package publishes.
func checkSuppliedFiles(p *plan.Plan) (problems problem.List) {
	for _, file := range suppliedFiles(p) {
		resolved, err := filepath.EvalSymlinks(file)
		for _, pkg := range p.Packages {
			top := pkg.Dir
			if pkg.IsRepo() {
				top = pkg.Location
			}
			for dir, directory := range pkg.Directories {
				root, _ := filepath.EvalSymlinks(filepath.Join(top, dir)) // A stored package's may be gone.
				inside, _ := filepath.Rel(root, resolved)
				if _, published := directory.Files[filepath.ToSlash(inside)]; published && top != "" && err == nil {
					problems.Errorf(problem.Place{File: pkg.Path(path.Join(dir, filepath.ToSlash(inside)))},
						"is a Secret's file, and would be published to Gitea: move it, or have Git ignore it")
				}
			}
		}
	}
	return problems
}
