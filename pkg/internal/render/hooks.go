package render

import (
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/gitops-engine/pkg/sync/ignore"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// splitTests takes out Helm's tests, which Argo CD renders and never applies. One that is also a hook of a sync
// is in both results.
func splitTests(docs []yamldoc.Document) (deployed, tests []yamldoc.Document) {
	isTest := func(event string) bool {
		event = strings.ToLower(strings.TrimSpace(event))
		return event == "test" || event == "test-success"
	}
	for _, doc := range docs {
		events := yamldoc.String(doc.Node, "metadata", "annotations", "helm.sh/hook")
		if slices.ContainsFunc(strings.Split(events, ","), isTest) {
			if tests = append(tests, doc); ignore.Ignore(doc.Unstructured()) {
				continue
			}
		}
		deployed = append(deployed, doc)
	}
	return deployed, tests
}
