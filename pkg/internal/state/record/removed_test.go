package record

import (
	"fmt"
	"slices"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// planOf has packages with the identity /src/NAME, each of which owns a Gitea organization of its name.
func planOf(names ...string) *plan.Plan {
	p := &plan.Plan{}
	for _, name := range names {
		src := &load.Source{Identity: load.Identity{ID: "/src/" + name, Name: name}}
		wanted := spec.Gitea{Organizations: []spec.Organization{{Name: name}}}
		p.Sources = append(p.Sources, src)
		p.Packages = append(p.Packages, &plan.Package{Source: src, Spec: spec.Spec{Gitea: wanted}})
	}
	return p
}

// afterPlans returns the record of a run for each plan. All but the last have finished their removals.
func afterPlans(plans ...*plan.Plan) *Record {
	r := &Record{}
	for _, p := range plans {
		r.Obsolete = nil
		r.Adopt(p, false)
	}
	return r
}

func TestAChangeToACloneLeavesTheRecord(t *testing.T) {
	first := planOf("web", "db", "old")
	first.Packages[0].Repositories = []plan.Repository{{Name: "web"}}
	second := &plan.Plan{Sources: first.Sources[:2], Packages: first.Packages[:2]}
	record := afterPlans(first, second)
	record.Failed = []string{"db"}
	before := fmt.Sprint(*record)
	for _, next := range []*plan.Plan{first, second, planOf("web"), planOf()} {
		changed := record.Clone()
		changed.Purge([]string{"old"})
		if changed.Adopt(next, true); fmt.Sprint(*record) != before {
			t.Fatalf("the record was\n%s\nand is\n%v", before, *record)
		}
	}
}

func TestRemovedPackagesAreKnown(t *testing.T) {
	with, without := planOf("web", "db"), planOf("web")
	for _, c := range []struct {
		name       string
		record     *Record
		asked      string
		wasRemoved bool
		nameOf     string
	}{
		{"never installed", afterPlans(without), "/src/db", false, "/src/db"},
		{"installed", afterPlans(with), "db", false, "db"},
		{"installed, by identity", afterPlans(with, with), "/src/db", false, "db"},
		{"being removed", afterPlans(with, without), "db", true, "db"},
		{"being removed by an earlier release", &Record{Obsolete: []Obsolete{{Name: "db"}}}, "db", true, "db"},
		{"removed", afterPlans(with, without, without), "db", true, "db"},
		{"removed, by identity", afterPlans(with, without, without), "/src/db", true, "db"},
		{"come back", afterPlans(with, without, with), "db", false, "db"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := c.record.WasRemoved(c.asked); got != c.wasRemoved {
				t.Errorf("WasRemoved(%q) = %t", c.asked, got)
			}
			if got := c.record.NameOf(c.asked); got != c.nameOf {
				t.Errorf("NameOf(%q) = %q, want %q", c.asked, got, c.nameOf)
			}
		})
	}
}

func TestPackageThatComesBackIsStruck(t *testing.T) {
	if r := afterPlans(planOf("db"), planOf(), planOf("db")); len(r.Removed) != 0 {
		t.Errorf("still listed as removed: %v", r.Removed)
	}
}

func TestPurge(t *testing.T) {
	with, without := planOf("web", "db"), planOf()
	ofDB := gitea.Refs(planOf("db").Packages[0].Spec.Gitea)
	for _, c := range []struct {
		name   string
		record *Record
		purged string
		want   []gitea.Ref
	}{
		{"removed", afterPlans(with, without, without), "db", ofDB},
		{"removed, by identity", afterPlans(with, without, without), "/src/db", ofDB},
		{"being removed", afterPlans(with, without), "db", ofDB},
		{"never installed", afterPlans(with, without), "cache", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.record.Purge([]string{c.purged})
			c.record.Adopt(without, true)
			var doomed []gitea.Ref
			for _, old := range c.record.Obsolete {
				if old.Volumes != (old.Name == c.record.NameOf(c.purged)) {
					t.Errorf("the removal from %s has Volumes %t", old.Name, old.Volumes)
				}
				if old.Volumes {
					doomed = append(doomed, old.Gitea...)
				}
			}
			if doomed = slices.Compact(doomed); !slices.Equal(doomed, c.want) {
				t.Errorf("to go from Gitea with their data: %v, want %v", doomed, c.want)
			}
		})
	}
}

func TestOnlyTheLatestRemovalsAreKept(t *testing.T) {
	r := &Record{}
	for i := range maxRemoved + 2 { // the last stays installed
		r.Adopt(planOf(fmt.Sprint("p", i)), false)
		r.Obsolete = nil
	}
	if len(r.Removed) != maxRemoved {
		t.Errorf("%d are listed, want %d", len(r.Removed), maxRemoved)
	}
	for name, want := range map[string]bool{"p0": false, "p1": true, fmt.Sprint("p", maxRemoved): true} {
		if got := r.WasRemoved(name); got != want {
			t.Errorf("WasRemoved(%q) = %t", name, got)
		}
	}
}
