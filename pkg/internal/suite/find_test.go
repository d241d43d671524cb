package suite

import (
	"slices"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func TestHooksAreInHelmsOrder(t *testing.T) {
	docs, problems := yamldoc.Decode("hooks.yaml", []byte(`
{kind: Application, metadata: {name: shop}, spec: {destination: {namespace: store}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}
---
{apiVersion: v1, kind: Pod, metadata: {name: ten, annotations: {helm.sh/hook-weight: "10"}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: b, annotations: {helm.sh/hook-weight: heavy}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: nine, namespace: other, annotations: {helm.sh/hook-weight: "9"}}}
---
{apiVersion: batch.example.test/v1, kind: Job, metadata: {name: a}}
---
{apiVersion: v1, kind: Pod, metadata: {generateName: z-, annotations: {helm.sh/hook-weight: "-1"}}}
`))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	group := OfCharts("platform", docs[0], docs[1:])
	var steps, tests []string
	for _, step := range group.Steps {
		steps = append(steps, group.ref(step).String())
	}
	for _, result := range group.results(group.Steps, Passed, "") {
		tests = append(tests, result.Name)
	}
	want := []string{"Pod store/z-", "Job store/a", "ConfigMap store/b", "Pod store/b", "Job other/nine", "Pod store/ten"}
	if !slices.Equal(steps, want) {
		t.Errorf("the steps are %q, want %q", steps, want)
	}
	if want := slices.Delete(want, 1, 3); !slices.Equal(tests, want) {
		t.Errorf("the tests are %q, want %q", tests, want)
	}
}
