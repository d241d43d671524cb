package render

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func (j *job) helm(ctx context.Context) ([]yamldoc.Document, error) {
	options := cmp.Or(j.source.Helm, &argo.ApplicationSourceHelm{})
	c, err := loadChart(j.repo, j.dir)
	if err != nil {
		return nil, err
	}
	values, err := j.values(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := j.addDependencies(ctx, c); err != nil {
		return nil, err
	}
	files, err := release{
		name:        cmp.Or(options.ReleaseName, j.app.Name()),
		namespace:   j.source.GetNamespaceOrDefault(j.spec.Destination.Namespace),
		kubeVersion: j.source.GetKubeVersionOrDefault(j.KubeVersion),
		apiVersions: j.source.GetAPIVersionsOrDefault(clusterAPIs()),
		includeCRDs: !options.SkipCrds,
		skipTests:   options.SkipTests,
		skipSchema:  options.SkipSchemaValidation,
	}.render(c, values)
	if err != nil {
		return nil, j.helmFault(c.Name(), err)
	}
	var (
		docs     []yamldoc.Document
		problems problem.List
	)
	for _, file := range files {
		found, faults := generated(fmt.Sprintf("Helm's output for %s (%s)", j.app.Name(), file.Name), file.Data)
		docs, problems = append(docs, found...), append(problems, faults...)
	}
	return docs, problems.Err()
}

// helmFault puts an error at the template that it names, when that is a file of the user's.
func (j *job) helmFault(chartName string, err error) error {
	fileAndLine := regexp.MustCompile(`(?:^|[ (])` + regexp.QuoteMeta(chartName) + `/([^:)]+)(?::(\d+))?`)
	match := fileAndLine.FindStringSubmatch(err.Error())
	message := strings.Join(strings.Fields(err.Error()), " ")
	if match == nil || j.repo.revision != unpublished || !j.repo.isFile(path.Join(j.dir, match[1])) {
		return j.fault("helm", "helm: %s", message)
	}
	at := j.repo.at(path.Join(j.dir, match[1]))
	at.Line, _ = strconv.Atoi(match[2])
	return faultAt(at, "Application %s: helm: %s", j.app.Name(), message)
}
