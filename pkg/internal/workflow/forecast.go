package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff"
)

// Forecast is what a run would do. Its JSON form is what --dry-run prints, and its lists are never null.
type Forecast struct {
	Cluster string     `json:"cluster"`
	Changes []Foreseen `json:"changes"`
	// Warnings say what may go wrong or be lost, and what could not be looked at.
	Warnings []string `json:"warnings"`
	// Remembered is that of a Result.
	Remembered plan.Remembered `json:"-"`
}

// Foreseen is one thing that a run would add, change or remove.
type Foreseen struct {
	Change diff.Change `json:"change"`
	// Kind is cluster, setting, package, value, image, core, or that of an object.
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	Detail string `json:"detail,omitempty"`
}

func (f *Forecast) add(change diff.Change, kind, name, detail string) {
	f.Changes = append(f.Changes, Foreseen{change, kind, name, detail})
}

// compare adds what differs between two sets of named texts. Those may be secret, unless they are to be shown.
func (f *Forecast) compare(kind string, before, after map[string]string, shown bool) {
	for _, name := range sortedSet(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))) {
		old, had := before[name]
		now, has := after[name]
		detail := ""
		if shown {
			detail = fmt.Sprintf("from %s to %s", cmp.Or(old, "the default"), cmp.Or(now, "the default"))
		}
		switch {
		case old == now && had == has:
		case had && has || shown:
			f.add(diff.Changed, kind, name, detail)
		case has:
			f.add(diff.Added, kind, name, "")
		default:
			f.add(diff.Removed, kind, name, "")
		}
	}
}

func packageDigests(p *plan.Plan) map[string]string {
	digests := map[string]string{}
	for _, pkg := range p.Packages {
		digests[pkg.Name] += pkg.Digest()
	}
	return digests
}

func valuesOf(p *plan.Plan) map[string]string {
	texts := map[string]string{}
	for id, values := range p.Overrides.Values {
		for name, value := range plan.Leaves(id, values) {
			texts[name] = fmt.Sprintf("%#v", value)
		}
	}
	return texts
}

// secretsOf describes the Secrets that idpbuilder makes itself. changed names the sources that have new values.
func secretsOf(p *plan.Plan, changed []string) map[string]string {
	texts := map[string]string{}
	for _, pkg := range p.Packages {
		for _, secret := range pkg.Spec.Deliveries() {
			for _, namespace := range secret.Namespaces {
				texts[namespace+"/"+secret.Name] = ""
			}
		}
		for _, secret := range pkg.Spec.Secrets {
			for _, namespace := range secret.Namespaces {
				keys := secret.Keys(namespace)
				text, _ := json.Marshal(keys) // It has only strings and flags.
				isChanged := func(key spec.Key) bool { return slices.Contains(changed, key.Private()) }
				renewed := slices.ContainsFunc(slices.Collect(maps.Values(keys)), isChanged)
				texts[namespace+"/"+secret.Name] = fmt.Sprint(string(text), renewed)
			}
		}
	}
	return texts
}

func (f *Forecast) addReport(report *diff.Report) {
	for _, app := range report.Applications {
		if app.Kind == diff.ApplicationKind || app.Kind == diff.SetKind {
			f.add(app.Change, app.Kind, app.Name, "")
		}
		for _, object := range app.Objects {
			if object.APIVersion == spec.APIVersion { // The packages have been listed.
				continue
			}
			detail := "of " + app.Name
			if len(object.Fields) > 0 {
				detail += ": " + strings.Join(object.Fields[:min(len(object.Fields), 3)], ", ")
			}
			if more := len(object.Fields) - 3; more > 0 {
				detail += fmt.Sprintf(" and %d more", more)
			}
			f.add(object.Change, object.Kind, strings.TrimPrefix(object.Namespace+"/"+object.Name, "/"), detail)
		}
	}
	for _, danger := range report.Dangers {
		f.Warnings = append(f.Warnings, strings.TrimPrefix(danger.Object+": "+danger.Message, ": "))
	}
	for _, unknown := range report.NotCompared {
		f.Warnings = append(f.Warnings, "the objects of "+unknown.Application+" are not listed: "+unknown.Reason)
	}
}
