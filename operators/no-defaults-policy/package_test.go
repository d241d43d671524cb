package main

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/api"
)

const templates = "../../custom-packages/no-defaults-policy/chart/templates/"

func read(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestTheCRDHasTheFieldsOfTheTypes(t *testing.T) {
	var crd apiextensions.CustomResourceDefinition
	if err := yaml.UnmarshalStrict(read(t, templates+"crd.yaml"), &crd); err != nil {
		t.Fatal(err)
	}
	var compare func(path string, schema apiextensions.JSONSchemaProps, goType reflect.Type)
	compare = func(path string, schema apiextensions.JSONSchemaProps, goType reflect.Type) {
		switch {
		case schema.Type == "":
			t.Errorf("the CRD lacks %s", path)
		case goType.Kind() == reflect.Slice && schema.Items != nil:
			compare(path, *schema.Items.Schema, goType.Elem())
		case goType.Kind() == reflect.Struct && goType != reflect.TypeFor[metav1.Time]():
			if len(schema.Properties) != goType.NumField() {
				t.Errorf("%s has %d fields in the CRD and %d in Go", path, len(schema.Properties), goType.NumField())
			}
			for field := range goType.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				compare(path+"."+name, schema.Properties[name], field.Type)
			}
		}
	}
	top := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
	compare("spec", top["spec"], reflect.TypeFor[api.Spec]())
	compare("status", top["status"], reflect.TypeFor[api.Status]())
	if limit := *top["status"].Properties["violations"].MaxItems; limit != api.MaxViolations {
		t.Errorf("the CRD takes %d violations, and the operator lists %d", limit, api.MaxViolations)
	}
}

func TestThePlatformsNamespacesAreSystemNamespaces(t *testing.T) {
	listed := strings.Fields(string(regexp.MustCompile(`(?m)^[a-z].*$`).Find(read(t, templates+"_helpers.tpl"))))
	applications, _ := filepath.Glob("../../ref-implementation/*/application*.yaml")
	custom, _ := filepath.Glob("../../custom-packages/*/*.yaml")
	core, _ := filepath.Glob("../../pkg/internal/plan/core/manifests/*.yaml")
	if len(applications) == 0 || len(custom) == 0 || len(core) == 0 {
		t.Fatal("the platform's manifests have moved")
	}
	for _, name := range slices.Concat(applications, custom, core) {
		for _, match := range regexp.MustCompile(`(?m)^ {2,8}namespace: ([-a-z0-9]+)$`).FindAllSubmatch(read(t, name), -1) {
			if namespace := string(match[1]); !strings.HasPrefix(namespace, "kube-") && !slices.Contains(listed, namespace) {
				t.Errorf("%s uses the namespace %s, which _helpers.tpl lacks", name, namespace)
			}
		}
	}
}
