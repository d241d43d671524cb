package check

import (
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
)

// Verdict is what a check has found, and what it has and has not looked at.
type Verdict struct {
	// Problems has each finding once, however many Applications deploy the file that has it.
	Problems   problem.List
	Silenced   int
	Checked    Counts
	NotChecked []Omission
	// Results has each Application and ApplicationSet of the tree.
	Results []Result
}

// Counts says how much was checked.
type Counts struct {
	// Applications were rendered, and ApplicationSets expanded, at any depth.
	Applications    int `json:"applications"`
	ApplicationSets int `json:"applicationSets"`
	// Objects were held to their schemas.
	Objects int `json:"objects"`
}

// Omission is something that was not checked.
type Omission struct {
	// Place is where it is first met.
	problem.Place
	What   string `json:"what"`
	Reason string `json:"reason"`
	// Count is how often it is met.
	Count int `json:"count"`
}

// Result is the verdict on one Application or ApplicationSet.
type Result struct {
	problem.Place
	Kind, Name, Package string
	// Skipped says why its objects were not checked.
	Skipped  string
	Problems problem.List
}

// Strict turns the warnings into errors.
func (v *Verdict) Strict() {
	lists := []problem.List{v.Problems}
	for _, result := range v.Results {
		lists = append(lists, result.Problems)
	}
	for _, list := range lists {
		for i := range list {
			list[i].Severity = problem.Error
		}
	}
}

// conclude gives the findings their final severities and lines, and folds those that are one.
func conclude(p *plan.Plan, apps []*application, found findings, options Options) (v Verdict) {
	found = slices.DeleteFunc(found, func(f *finding) bool { return !f.app.checked() && !f.always })
	problems := make(problem.List, len(found))
	for i, f := range found {
		problems[i] = f.Problem
		if options.Deploying && f.doubtful && f.Severity == problem.Error && !f.Limit {
			problems[i].Severity = problem.Warning
		}
	}
	tree.RestoreLines(p, problems)

	type sameness struct {
		problem.Place
		severity   problem.Severity
		rule, gist string
	}
	shown, silenced, omitted := map[sameness]int{}, map[sameness]bool{}, map[[2]string]int{}
	said, byApp := map[[3]any]bool{}, map[*application]problem.List{}
	for i, f := range found {
		one := problems[i]
		same := sameness{one.Place, one.Severity, one.Rule, f.gist}
		if f.shared {
			same.Place = problem.Place{}
		}
		switch first, seen := shown[same]; {
		case f.unchecked != "":
			key := [2]string{f.unchecked, one.Message}
			if _, seen := omitted[key]; !seen {
				omitted[key] = len(v.NotChecked)
				v.NotChecked = append(v.NotChecked, Omission{Place: one.Place, What: f.unchecked, Reason: one.Message})
			}
			v.NotChecked[omitted[key]].Count++
			continue
		case options.Ignore.covers(one, f.other, f.app.Kind()+"/"+f.app.Name()):
			silenced[same] = true
			continue
		case !seen:
			shown[same], v.Problems = len(v.Problems), append(v.Problems, one)
		case !said[[3]any{same, one.Place, one.Message}]:
			v.Problems[first].More++
		}
		said[[3]any{same, one.Place, one.Message}], byApp[f.app] = true, append(byApp[f.app], one)
	}
	v.Problems, v.Silenced = v.Problems.Sorted(), len(silenced)
	for _, app := range apps {
		if app.reported {
			v.count(app, byApp[app].Sorted())
		}
	}
	return v
}

func (v *Verdict) count(app *application, problems problem.List) {
	for _, o := range app.objects {
		if o.judged {
			v.Checked.Objects++
		}
	}
	if app.direct {
		return
	}
	v.Results = append(v.Results, Result{
		Place: app.At(nil), Kind: app.Kind(), Name: app.Name(), Package: app.Package.Name,
		Skipped: app.unrendered, Problems: problems,
	})
	switch {
	case app.unrendered != "":
	case app.IsSet():
		v.Checked.ApplicationSets++
	default:
		v.Checked.Applications++
	}
}
