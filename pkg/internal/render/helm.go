package render

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func (j *job) helm(ctx context.Context) ([]yamldoc.Document, error) {
	options := cmp.Or(j.source.Helm, &argo.ApplicationSourceHelm{})
	sources := chartSources{}
	c, err := sources.load(j.repo, j.dir)
	if err != nil {
		return nil, err
	}
	values, err := j.values(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := j.addDependencies(ctx, c, sources); err != nil {
		return nil, err
	}
	files, err := release{
		name:        cmp.Or(options.ReleaseName, j.app.Name()),
		namespace:   j.source.GetNamespaceOrDefault(j.spec.Destination.Namespace),
		kubeVersion: j.source.GetKubeVersionOrDefault(j.KubeVersion),
		apiVersions: j.source.GetAPIVersionsOrDefault(j.parent.apis),
		includeCRDs: !options.SkipCrds,
		skipTests:   options.SkipTests,
		skipSchema:  options.SkipSchemaValidation,
	}.render(c, values)
	if err != nil {
		return nil, j.helmFault(c.Name(), sources.byName(c), err)
	}
	docs, problems := chartObjects(files, sources.byName(c))
	return docs, problems.Err()
}

// helmFault puts an error at the template that it names, when that is a file of the user's.
func (j *job) helmFault(chartName string, sources map[string]chartFile, err error) error {
	fileAndLine := regexp.MustCompile(`(?:^|[ (])(` + regexp.QuoteMeta(chartName) + `/[^:)]+)(?::(\d+))?`)
	match := fileAndLine.FindStringSubmatch(err.Error())
	message := strings.Join(strings.Fields(err.Error()), " ")
	if match == nil || sources[match[1]].text == nil {
		return j.fault("helm", "helm: %s", message)
	}
	at := sources[match[1]].at
	at.Line, _ = strconv.Atoi(match[2])
	return faultAt(at, "Application %s: helm: %s", j.app.Name(), message)
}
