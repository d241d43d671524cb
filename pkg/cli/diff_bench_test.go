//go:build unix

package cli_test

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// benchChart is about the size of what helm create makes.
const benchChart = `
-- Chart.yaml --
{apiVersion: v2, name: service, version: 1.0.0}
-- values.yaml --
image: {repository: example.com/service, tag: "1"}
replicas: 2
env: {MODE: production, LEVEL: info}
resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 128Mi}}
-- templates/_helpers.tpl --
{{- define "selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}
{{- define "metadata" -}}
metadata:
  name: {{ .Release.Name | trunc 63 }}
  labels: {{- include "selector" . | nindent 4 }}
{{- end }}
-- templates/deployment.yaml --
apiVersion: apps/v1
kind: Deployment
{{ include "metadata" . }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "selector" . | nindent 8 }}
    spec:
      serviceAccountName: {{ .Release.Name }}
      containers:
        - name: main
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          envFrom: [{configMapRef: {name: {{ .Release.Name }}}}]
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {path: /, port: http}}
          resources: {{- toYaml .Values.resources | nindent 12 }}
-- templates/service.yaml --
apiVersion: v1
kind: Service
{{ include "metadata" . }}
spec:
  selector: {{- include "selector" . | nindent 4 }}
  ports: [{name: http, port: 80, targetPort: http}]
-- templates/settings.yaml --
apiVersion: v1
kind: ConfigMap
{{ include "metadata" . }}
data: {{- toYaml .Values.env | nindent 2 }}
-- templates/account.yaml --
apiVersion: v1
kind: ServiceAccount
{{ include "metadata" . }}
`

// benchRepository commits a repository whose root deploys some Applications, each from a chart of its own, and then
// changes the image of the first few. It returns the repository, and a copy of it as it was.
func benchRepository(b *testing.B, count, changed int) (now, before string) {
	application := func(name, path string) filetree.File {
		return filetree.File{Data: fmt.Appendf(nil, `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, namespace: argocd}
spec:
  project: default
  source: {repoURL: %q, targetRevision: main, path: %s}
  destination: {server: "https://kubernetes.default.svc", namespace: %[1]s}
  syncPolicy: {automated: {prune: true}, syncOptions: [CreateNamespace=true]}
`, name, exampleURL, path)}
	}
	files, edits := filetree.Tree{"root.yaml": application("root", "apps")}, filetree.Tree{}
	for i := range count {
		name := fmt.Sprint("app-", i)
		files["apps/"+name+".yaml"] = application(name, "charts/"+name)
		for _, file := range txtar.Parse([]byte(benchChart)).Files {
			path := "charts/" + name + "/" + file.Name
			if files[path] = (filetree.File{Data: file.Data}); i < changed && file.Name == "values.yaml" {
				edits[path] = filetree.File{Data: bytes.Replace(file.Data, []byte(`"1"`), []byte(`"2"`), 1)}
			}
		}
	}
	now, before = b.TempDir(), b.TempDir()
	if err := errors.Join(files.Write(now), files.Write(before), commitAll(now, ""), edits.Write(now)); err != nil {
		b.Fatal(err)
	}
	return now, before
}

// BenchmarkDiff compares a repository of Helm Applications with its last commit.
func BenchmarkDiff(b *testing.B) {
	for _, c := range [][2]int{{1000, 1}, {100, 100}} {
		b.Run(fmt.Sprintf("%d-of-%d", c[1], c[0]), func(b *testing.B) {
			dir, _ := benchRepository(b, c[0], c[1])
			want := fmt.Sprintf("Applications: %d changed, %d unchanged", c[1], c[0]-c[1]+1)
			measure(b, want, "diff", "--config=", "--core-only", "--repo", dir)
		})
	}
}

// BenchmarkHelmLoop is what BenchmarkDiff/100-of-100 is held against. It only renders, and compares nothing.
func BenchmarkHelmLoop(b *testing.B) {
	if _, err := exec.LookPath("helm"); err != nil {
		b.Skip("it needs helm on PATH")
	}
	now, before := benchRepository(b, 100, 100)
	for b.Loop() {
		for i := range 100 {
			for _, dir := range []string{before, now} {
				name := fmt.Sprint("app-", i)
				command := exec.CommandContext(b.Context(), "helm", "template", name, filepath.Join(dir, "charts", name), "-n",
					name)
				if out, err := command.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, out)
				}
			}
		}
	}
}
