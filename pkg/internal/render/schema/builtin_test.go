package schema

import (
	"fmt"
	"strings"
	"testing"

	clientfeatures "k8s.io/client-go/features"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - name: web
        image: nginx
`

func objectOf(apiVersion, kind, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: web}\n%s\n", apiVersion, kind, rest)
}

func serviceOf(spec string) string { return objectOf("v1", "Service", "spec: "+spec) }

func jobOf(image string) string {
	return objectOf("batch/v1", "Job",
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: "+image+"}]}}}")
}

func TestBuiltIn(t *testing.T) {
	checker := New("")
	edit := func(from, to string) string { return strings.Replace(deployment, from, to, 1) }
	hook := func(annotation string) string {
		return edit("  name: web", "  name: Web\n  annotations: {"+annotation+"}")
	}
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"sound":          {deployment, nil},
		"privileged":     {deployment + "        securityContext: {privileged: true}\n", nil},
		"a status":       {deployment + "status: {replicas: -1}\n", nil},
		"generated name": {strings.Replace(jobOf("a"), "name: web", "generateName: web-", 1), nil},
		"default account": {objectOf("v1", "Pod", "spec: {containers: [{name: a, image: a}], "+
			"volumes: [{name: a, projected: {sources: [{serviceAccountToken: {path: a}}]}}]}"), nil},
		"headless":        {serviceOf("{clusterIP: None}"), nil},
		"health check":    {serviceOf("{type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 1}]}"), nil},
		"spare namespace": {"apiVersion: v1\nkind: Namespace\nmetadata: {name: a, namespace: b}\n", nil},
		"misspelt": {deployment + "  replica: 2\n",
			[]string{`^16 warning Deployment web: spec: unknown field "replica" \(did you mean "replicas"\?\)$`}},
		"misplaced": {deployment + "        volumes: []\n", []string{`^16 warning .*; it belongs under spec.template.spec$`}},
		"each wrong type": {deployment + "        env: [{name: A, value: 1}]\n  replicas: two\n", []string{
			`^16 error .*containers\[0\].env\[0\].value: cannot unmarshal number .* type string: put it in quotes$`,
			`^17 error Deployment web: spec.replicas: cannot unmarshal string .* type int32$`,
		}},
		"quantity": {deployment + "        resources: {limits: {memory: 1GB}}\n",
			[]string{`^16 error .*limits\[memory\]: quantities must match`}},
		"selector": {edit("        app: web", "        app: shop"),
			[]string{"^10 error Deployment web: spec.template.metadata.labels: .*`selector` does not match template"}},
		"a template's label": {edit("        app: web", "        app: web\n        tier: a b"),
			[]string{`^12 error .*Invalid value: "a b"`}},
		"choice":  {deployment + "        imagePullPolicy: always\n", []string{`^16 error .*\(did you mean "Always"\?\)$`}},
		"missing": {edit("        image: nginx\n", ""), []string{`^14 error .*containers\[0\].image: Required value$`}},
		"a key with dots": {objectOf("v1", "ConfigMap", "data:\n  a: x\n  a.b c: y"),
			[]string{`^6 error ConfigMap web: data\[a.b c\]`}},
		"not base64": {objectOf("v1", "Secret", "data: {key: hunter-2}"),
			[]string{`^4 error Secret web: data\[key\]: illegal base64 data at input byte 6: .*stringData$`}},
		"node port": {serviceOf("{type: NodePort, ports: [{port: 80, nodePort: 8080}]}"),
			[]string{`^4 warning .*nodePort: .*30000-32767`}},
		"only decoded": {objectOf("resource.k8s.io/v1", "DeviceClass", "spec: {selectors: 1}"),
			[]string{`^4 error .*spec.selectors: cannot unmarshal number`}},
		"skipped hook":  {hook("argocd.argoproj.io/hook: Skip"), []string{"^4 warning"}},
		"rollback hook": {hook("helm.sh/hook: pre-rollback"), []string{"^4 warning"}},
		"sync hook":     {hook("argocd.argoproj.io/hook: PreSync"), []string{"^4 error"}},
		"deletion hook": {hook("argocd.argoproj.io/hook: PostDelete"), []string{"^4 error"}},
	} {
		t.Run(name, func(t *testing.T) { matches(t, checker.Check(decode(t, c.text)), c.want...) })
	}
}

func TestManyFaultsAreCutShort(t *testing.T) {
	var data, unknown strings.Builder
	for i := range 3 * maxProblems {
		fmt.Fprintf(&data, "  bad key %d: x\n", i)
		fmt.Fprintf(&unknown, "field%d: x\n", i)
	}
	got := New("").Check(decode(t, objectOf("v1", "ConfigMap", unknown.String()+"data:\n"+data.String())))
	if len(got.Of(problem.Error)) != maxProblems || len(got.Of(problem.Warning)) != maxProblems {
		t.Errorf("got %d errors of %d problems", len(got.Of(problem.Error)), len(got))
	}
}

func TestServedVersions(t *testing.T) {
	for _, c := range []struct{ kubernetes, apiVersion, kind, rule, want string }{
		{"", "extensions/v1beta1", "Deployment", RuleAPIVersion, "1 error .*removed in Kubernetes 1.16: use apps/v1$"},
		{"", "extensions/v1beta1", "Ingress", RuleAPIVersion, "1.22: use networking.k8s.io/v1$"},
		{"", "autoscaling/v2beta2", "HorizontalPodAutoscaler", RuleAPIVersion, "1.26: use autoscaling/v2$"},
		{"", "policy/v1beta1", "PodSecurityPolicy", RuleAPIVersion, "1.25: no version replaces it"},
		{"", "rbac.authorization.k8s.io/v1alpha1", "Role", RuleAPIVersion, "error .*use rbac.authorization.k8s.io/v1$"},
		{"", "app/v1", "Deployment", RuleAPIVersion, "use apps/v1$"},
		{"", "apps", "Deployment", RuleAPIVersion, "use apps/v1$"},
		{"", "apps/v1", "Service", RuleAPIVersion, "use v1$"},
		{"", "apps/v1", "Deploymnet", RuleUnknownKind, `^2 error .*\(did you mean "Deployment"\?\)$`},
		{"", "v1", "configmap", RuleUnknownKind, `did you mean "ConfigMap"`},
		{"", "v1", "Widget", RuleUnknownKind, `no matches for kind "Widget" in version "v1"$`},
		{"", "admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy", RuleAPIVersion, "before Kubernetes 1.36"},
		{"", "storagemigration.k8s.io/v1alpha1", "StorageVersionMigration", RuleClusterSetting, "warning .*runtime-config"},
		{"", "serving.knative.dev/v1", "Service", "", ""},
		{"v1.25.0@sha256:0", "policy/v1beta1", "PodDisruptionBudget", RuleAPIVersion, "1.25: use policy/v1$"},
		{"v1.24.9", "policy/v1beta1", "PodDisruptionBudget", "", ""},
		{"v1.25.0", "autoscaling/v2beta2", "HorizontalPodAutoscaler", "", ""},
		{"v1.22.0", "autoscaling/v2", "HorizontalPodAutoscaler", RuleAPIVersion, "use autoscaling/v1$"},
		{"v1.99.0", "apps/v1", "NotInventedYet", "", ""},
	} {
		t.Run(c.kubernetes+" "+c.apiVersion+" "+c.kind, func(t *testing.T) {
			checker, doc := New(c.kubernetes), decode(t, objectOf(c.apiVersion, c.kind, ""))
			got := checker.Check(doc)
			if c.want == "" {
				matches(t, got)
				return
			}
			if matches(t, got, c.want); len(got) > 0 && got[0].Rule != c.rule {
				t.Errorf("the rule is %s, want %s", got[0].Rule, c.rule)
			}
		})
	}
}

func TestFeatureGatesFollowTheVersion(t *testing.T) {
	numbered := decode(t, strings.Replace(serviceOf("{ports: [{port: 80}]}"), "web", "1web", 1))
	matches(t, New("v1.36.0").Check(numbered))
	matches(t, New("v1.34.3").Check(numbered), "DNS-1035 label")
	if !clientfeatures.FeatureGates().Enabled(clientfeatures.WatchListClient) { // It is on since 1.35.
		t.Error("the emulated version has changed how our own clients work")
	}
}

func TestLaterChecksOnlyWarn(t *testing.T) {
	set := decode(t, strings.NewReplacer("Deployment", "StatefulSet", "- name: web", "- name: Web").Replace(deployment))
	matches(t, New("v1.33.4").Check(set), "^14 warning")
	matches(t, New("v1.34.3").Check(set), "^14 error")
}

func TestKnowsAndNamespaced(t *testing.T) {
	checker := widgetChecker(t, widgetSchema)
	for _, c := range []struct {
		apiVersion, kind           string
		knows, namespaced, hasKind bool
	}{
		{"apps/v1", "Deployment", true, true, true},
		{"v1", "Namespace", true, false, true},
		{"example.com/v1", "Widget", true, true, true},
		{"example.com/v1", "Gadget", false, false, false},
		{"apps/v1", "Deploymnet", true, false, false},
		{"resource.k8s.io/v1", "DeviceClass", false, false, true},
	} {
		doc := decode(t, objectOf(c.apiVersion, c.kind, ""))
		namespaced, hasKind := checker.Namespaced(gvkOf(doc).Group, c.kind)
		if knows := checker.Knows(doc); knows != c.knows || namespaced != c.namespaced || hasKind != c.hasKind {
			t.Errorf("%v: got %v, %v, %v", c, knows, namespaced, hasKind)
		}
	}
}

func TestCheckUpdate(t *testing.T) {
	checker := widgetChecker(t, widgetSchema)
	claim := func(size string) string {
		return objectOf("v1", "PersistentVolumeClaim",
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "+size+"}}}")
	}
	pod := func(image string) string {
		return objectOf("v1", "Pod", "spec: {containers: [{name: a, image: '"+image+"'}]}")
	}
	secret := func(value string) string {
		return objectOf("v1", "Secret", "immutable: true\nstringData: {a: "+value+"}")
	}
	plain, headless := serviceOf("{ports: [{port: 80}]}"), serviceOf("{clusterIP: None, ports: [{port: 80}]}")
	for name, c := range map[string]struct {
		old, updated string
		want         []string
	}{
		"image":         {deployment, strings.Replace(deployment, "nginx", "httpd", 1), nil},
		"merely wrong":  {deployment, deployment + "  replicas: -1\n  replica: 1\n", nil},
		"a Pod's tag":   {pod("nginx"), pod("nginx:1.27"), nil},
		"larger claim":  {claim("1Gi"), claim("2Gi"), nil},
		"pinned IP":     {plain, serviceOf("{clusterIP: 10.96.0.9, ports: [{port: 80}]}"), nil},
		"stays None":    {headless, plain, nil},
		"selector":      {deployment, strings.ReplaceAll(deployment, "app: web", "app: shop"), []string{"^6 .*immutable$"}},
		"job":           {jobOf("a"), jobOf("b"), []string{"Job web: spec.template: Invalid value: field is immutable$"}},
		"smaller claim": {claim("2Gi"), claim("1Gi"), []string{"storage: Forbidden: field can not be less"}},
		"headless":      {plain, headless, []string{"may not change once set"}},
		"secret":        {secret("hunter1"), secret("hunter2"), []string{"Secret web: data: Forbidden: [a-z` ]*$"}},
		"address":       {headless, serviceOf("{clusterIP: 10.96.0.9, ports: [{port: 80}]}"), []string{"may not change"}},
		"transition":    {widget + "{zone: a}", widget + "{zone: b}", []string{"spec.zone: .*it cannot move$"}},
	} {
		t.Run(name, func(t *testing.T) {
			matches(t, checker.CheckUpdate(decode(t, c.old), decode(t, c.updated)), c.want...)
		})
	}
}
