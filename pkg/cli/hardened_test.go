package cli_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"
)

// TestPackagesAreHardened checks the manifests that we write. What comes from an outside chart is not rendered.
func TestPackagesAreHardened(t *testing.T) {
	for _, name := range []string{"flagd", "metacontroller", "no-defaults-policy", "aws-shared-vpc"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join("../../custom-packages", name)
			pods := 0
			for _, object := range ownObjects(t, dir) {
				if podOf(t, object) != nil {
					pods++
				}
				for _, fault := range weaknesses(t, object) {
					t.Errorf("%s %s: %s", object.GetKind(), object.GetName(), fault)
				}
			}
			if pods == 0 {
				t.Error("it rendered no pod")
			}
		})
	}
}

func TestWeaknesses(t *testing.T) {
	for _, test := range []struct{ want, text string }{
		{"runAsNonRoot", `{kind: Pod, spec: {containers: [{name: a}]}}`},
		{"a has no request for memory", `{kind: Job, spec: {template: {spec: {initContainers: [{name: a}]}}}}`},
		{"a has no limit for cpu",
			`{kind: CronJob, spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: a}]}}}}}}`},
		{"above 512Mi",
			`{kind: Deployment, spec: {template: {spec: {containers: [{resources: {limits: {memory: 1Gi}}}]}}}}`},
		{"cluster-admin", `{kind: RoleBinding, roleRef: {name: cluster-admin}}`},
		{"any role", `{kind: ClusterRole, rules: [{verbs: [bind], resources: [clusterroles]}]}`},
		{"wildcard", `{kind: Role, rules: [{resources: ["*/scale"]}]}`},
	} {
		got := strings.Join(weaknesses(t, objectsIn(t, "---\n"+test.text)[0]), "\n")
		if !strings.Contains(got, test.want) {
			t.Errorf("%s: no %q in:\n%s", test.text, test.want, got)
		}
	}
}

// ownObjects renders a package's Applications, without those of the packages that it requires.
func ownObjects(t *testing.T, dir string) (objects []unstructured.Unstructured) {
	t.Helper()
	out, home := t.TempDir(), t.TempDir()
	command := exec.CommandContext(t.Context(), "idpbuilder",
		"render", "--core-only", "--offline", "--manifests", "--output-dir", out, "-p", dir)
	command.Env = append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME="+home, "LocalAppData="+home)
	report, err := command.CombinedOutput()
	if err != nil && !strings.Contains(string(report), "could not be rendered") {
		t.Fatalf("%v\n%s", err, report)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))
	for _, file := range files {
		for _, app := range objectsOf(t, file) {
			skipped := strings.Contains(string(report), "Application "+app.GetName()+": not rendered")
			if app.GetKind() == "Application" && !skipped {
				objects = append(objects, objectsOf(t, filepath.Join(out, app.GetName()+".yaml"))...)
			}
		}
	}
	return objects
}

func objectsOf(t *testing.T, file string) []unstructured.Unstructured {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return objectsIn(t, string(text))
}

func objectsIn(t *testing.T, text string) (objects []unstructured.Unstructured) {
	t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatal(err)
		}
		if !object.IsList() {
			objects = append(objects, object)
		} else if list, err := object.ToList(); err != nil {
			t.Fatal(err)
		} else {
			objects = append(objects, list.Items...)
		}
	}
}

func typed[T any](t *testing.T, fields map[string]any) *T {
	t.Helper()
	value := new(T)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, value); err != nil {
		t.Fatal(err)
	}
	return value
}

// podOf returns the pod that an object is or makes, or nil.
func podOf(t *testing.T, object unstructured.Unstructured) *corev1.PodTemplateSpec {
	t.Helper()
	var path []string
	switch object.GetKind() {
	case "Pod":
	case "Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job":
		path = []string{"spec", "template"}
	case "DeploymentRuntimeConfig": // Crossplane's, for a provider's pod
		path = []string{"spec", "deploymentTemplate", "spec", "template"}
	case "CronJob":
		path = []string{"spec", "jobTemplate", "spec", "template"}
	default:
		return nil
	}
	fields, _, err := unstructured.NestedMap(object.Object, path...)
	if err != nil {
		t.Fatal(err)
	}
	return typed[corev1.PodTemplateSpec](t, fields)
}

func weaknesses(t *testing.T, object unstructured.Unstructured) (faults []string) {
	t.Helper()
	if pod := podOf(t, object); pod != nil {
		memory := "512Mi"
		if object.GetKind() == "DeploymentRuntimeConfig" {
			memory = "1Gi" // an AWS provider embeds Terraform's
		}
		return append(notRestricted(t, &pod.ObjectMeta, &pod.Spec), notSmall(&pod.Spec, memory)...)
	}
	switch object.GetKind() {
	case "RoleBinding", "ClusterRoleBinding":
		if typed[rbacv1.RoleBinding](t, object.Object).RoleRef.Name == "cluster-admin" {
			faults = append(faults, "binds cluster-admin")
		}
	case "Role", "ClusterRole":
		for _, rule := range typed[rbacv1.Role](t, object.Object).Rules {
			fields := slices.Concat(rule.APIGroups, rule.Resources, rule.ResourceNames, rule.NonResourceURLs, rule.Verbs)
			if words := strings.Join(fields, " "); strings.Contains(words, "*") {
				faults = append(faults, "has a wildcard in: "+words)
			}
			anyRole := len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, "cluster-admin")
			if slices.Contains(rule.Verbs, "bind") && anyRole {
				faults = append(faults, "may bind any role")
			}
		}
	}
	return faults
}

// notRestricted asks Kubernetes' own Pod Security checks.
func notRestricted(t *testing.T, metadata *metav1.ObjectMeta, pod *corev1.PodSpec) []string {
	t.Helper()
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		t.Fatal(err)
	}
	level := api.LevelVersion{Level: api.LevelRestricted, Version: api.LatestVersion()}
	return policy.AggregateCheckResults(evaluator.EvaluatePod(level, metadata, pod)).ForbiddenReasons
}

func notSmall(pod *corev1.PodSpec, memoryLimit string) (faults []string) {
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, bound := range []struct {
			what string
			have corev1.ResourceList
			name corev1.ResourceName
			most string
		}{
			{"request", container.Resources.Requests, corev1.ResourceCPU, "100m"},
			{"request", container.Resources.Requests, corev1.ResourceMemory, "128Mi"},
			{"limit", container.Resources.Limits, corev1.ResourceCPU, "1"},
			{"limit", container.Resources.Limits, corev1.ResourceMemory, memoryLimit},
		} {
			if amount := bound.have[bound.name]; amount.IsZero() {
				faults = append(faults, fmt.Sprintf("%s has no %s for %s", container.Name, bound.what, bound.name))
			} else if amount.Cmp(resource.MustParse(bound.most)) > 0 {
				faults = append(faults, fmt.Sprintf("%s has a %s for %s above %s",
					container.Name, bound.what, bound.name, bound.most))
			}
		}
	}
	return faults
}
