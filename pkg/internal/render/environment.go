package render

import (
	"cmp"
	"os"
	"strings"
)

// instanceName is the Application's name, after its namespace unless that is Argo CD's own.
func (j *job) instanceName() string {
	if namespace := cmp.Or(j.app.Namespace(), argoNamespace); namespace != argoNamespace {
		return namespace + "_" + j.app.Name()
	}
	return j.app.Name()
}

// substitute fills in the variables of Argo CD's build environment, and notes which are used.
func (j *job) substitute(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	revision := j.repo.revision
	values := map[string]string{
		"$":                                 "$",
		"ARGOCD_APP_NAME":                   j.instanceName(),
		"ARGOCD_APP_NAMESPACE":              j.spec.Destination.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           j.spec.GetProject(),
		"ARGOCD_APP_REVISION":               revision,
		"ARGOCD_APP_REVISION_SHORT":         revision[:min(7, len(revision))],
		"ARGOCD_APP_REVISION_SHORT_8":       revision[:min(8, len(revision))],
		"ARGOCD_APP_SOURCE_REPO_URL":        j.written.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            j.written.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": j.written.TargetRevision,
	}
	return os.Expand(text, func(name string) string {
		j.trace.Variables[name] = true
		return values[name]
	})
}
