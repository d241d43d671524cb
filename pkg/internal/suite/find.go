package suite

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
)

// OfPackage returns a group for each file that a package names as its tests.
func OfPackage(pkg *plan.Package) (groups []Group) {
	namespace := "default"
	isName := func(text string) bool { return len(validation.IsDNS1123Label(text)) == 0 } // and not a template
	if i := slices.IndexFunc(pkg.Destinations(), isName); i >= 0 {
		namespace = pkg.Destinations()[i]
	}
	for _, test := range pkg.Tests {
		group := Group{Package: pkg.Name, Name: test.File, Namespace: namespace}
		for _, doc := range test.Objects {
			step := Step{Object: doc.Unstructured(), File: doc.File, IsTest: plan.IsJob(doc)}
			// By Kubernetes' default, a test would fail seven times over ten minutes before it had failed.
			if spec, ok := step.Object.Object["spec"].(map[string]any); ok && step.IsTest && spec["backoffLimit"] == nil {
				spec["backoffLimit"] = int64(0)
			}
			group.Steps = append(group.Steps, step)
		}
		groups = append(groups, group)
	}
	return groups
}

// OfCharts returns an Application's test hooks, in the order in which helm test makes them.
func OfCharts(pkg string, app yamldoc.Document, hooks []yamldoc.Document) Group {
	namespace := cmp.Or(yamldoc.String(app.Node, "spec", "destination", "namespace"), "default")
	group := Group{Package: pkg, Name: app.Name(), Namespace: namespace}
	for _, doc := range hooks {
		isPod := doc.Kind() == "Pod" && doc.APIVersion() == "v1"
		group.Steps = append(group.Steps, Step{Object: doc.Unstructured(), File: doc.File, IsTest: isPod || plan.IsJob(doc)})
	}
	// Helm has put them in the order of their kinds, which decides between equals.
	slices.SortStableFunc(group.Steps, func(a, b Step) int {
		return cmp.Or(cmp.Compare(weight(a.Object), weight(b.Object)), cmp.Compare(a.Object.GetName(), b.Object.GetName()))
	})
	return group
}

func weight(hook *unstructured.Unstructured) int {
	number, _ := strconv.Atoi(hook.GetAnnotations()["helm.sh/hook-weight"]) // Helm takes anything else for 0
	return number
}

// HasTests reports whether anything in the group can pass or fail.
func (g Group) HasTests() bool {
	return slices.ContainsFunc(g.Steps, func(step Step) bool { return step.IsTest })
}

// ref names a step's object. It has a namespace even if the kind has none.
func (g Group) ref(step Step) kube.Ref {
	ref := kube.RefOf(step.Object)
	ref.Namespace, ref.Name = cmp.Or(ref.Namespace, g.Namespace), cmp.Or(ref.Name, step.Object.GetGenerateName())
	return ref
}
