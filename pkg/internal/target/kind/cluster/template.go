package cluster

import (
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core/gotemplate"
)

const (
	templateName = "--kind-config"
	apiVersion   = "kind.x-k8s.io/v1alpha4"
	// unusedCertsDir is the template's .RegistryCertsDir.
	// A mount of it is dropped, as TrustRegistry writes inside the node.
	unusedCertsDir = "/idpbuilder-registry-certs"
)

type templateValues struct {
	gotemplate.Values
	KubernetesVersion, RegistryConfig, RegistryCertsDir string
	ExtraPortsMapping                                   []templatePorts
}

type templatePorts struct{ HostPort, ContainerPort string }

// readTemplate renders the user's kind configuration and reads it strictly, as kind does.
func readTemplate(p settings.Platform, n settings.Node) (*v1alpha4.Cluster, problem.List) {
	values := templateValues{
		Values: gotemplate.ValuesOf(p), KubernetesVersion: n.KubeVersion,
		RegistryConfig: n.RegistryConfig, RegistryCertsDir: unusedCertsDir,
	}
	for _, m := range n.ExtraPorts {
		ports := templatePorts{strconv.Itoa(m.HostPort), strconv.Itoa(m.ContainerPort)}
		values.ExtraPortsMapping = append(values.ExtraPortsMapping, ports)
	}
	docs, problems := gotemplate.Render(templateName, []byte(n.KindConfig), values)
	if len(problems) > 0 {
		return nil, problems
	}
	if len(docs) != 1 || docs[0].Kind() != "Cluster" || docs[0].APIVersion() != apiVersion {
		problems.Errorf(problem.Place{File: templateName},
			"must be one document, with kind: Cluster and apiVersion: %s", apiVersion)
		return nil, problems
	}
	cluster := &v1alpha4.Cluster{}
	checkFields(docs[0].Node, reflect.TypeOf(cluster).Elem(), &problems)
	err := docs[0].Node.Decode(cluster)
	if mistyped, ok := errors.AsType[*yaml.TypeError](err); ok {
		for _, message := range mistyped.Errors {
			at := problem.Place{File: templateName}
			if match := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(message); match != nil {
				at.Line, _ = strconv.Atoi(match[1])
				message = match[2]
			}
			problems.Errorf(at, "wrong type: %s", message)
		}
	} else if err != nil {
		problems.Errorf(problem.Place{File: templateName}, "%v", err)
	}
	return cluster, problems
}

// checkFields reports the keys that a type has no field for.
func checkFields(node *yaml.Node, t reflect.Type, problems *problem.List) {
	if t.Kind() == reflect.Slice {
		for _, item := range yamldoc.Items(node) {
			checkFields(item, t.Elem(), problems)
		}
	}
	if t.Kind() != reflect.Struct {
		return
	}
	known := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		known[name] = field.Type
	}
	for key, value := range yamldoc.Pairs(node) {
		if field, ok := known[key.Value]; ok {
			checkFields(value, field, problems)
		} else {
			problems.Errorf(problem.Place{File: templateName, Line: key.Line},
				"unknown field %q%s", key.Value, problem.Suggest(key.Value, slices.Collect(maps.Keys(known))))
		}
	}
}
