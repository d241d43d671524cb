package render

import (
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func expand(t *testing.T, spec string) ([]yamldoc.Document, error) {
	r := local(t, files{
		"apps/Web_1/x": "", "apps/db/x": "", "apps/.hidden/in/x": "", "apps/old/x": "",
		"env/dev/c.json":     `{"env": {"name": "dev", "zones": [1]}}`,
		"env/eu/prod/c.json": `[{"env": {"name": "prod", "zones": [2]}}]`,
	})
	output, err := r.Expand(t.Context(), document(t, "kind: ApplicationSet\nmetadata: {name: s}\nspec:\n  "+spec))
	return output.Documents, err
}

func TestGenerators(t *testing.T) {
	const (
		dirs = "{git: {repoURL: local, directories: [{path: 'apps/*'}, {path: apps/old, exclude: true}]}}"
		two  = "{list: {elements: [{id: a, size: s}, {id: b, size: s}]}}"
	)
	for _, c := range []struct{ generator, plain, goTemplate, want string }{
		{"{list: {elements: [{id: a, values: {v: x}}], elementsYaml: '[]'}}", "{{id}}-{{ values.v }}",
			"{{.id}}-{{.values.v}}", "a-x"},
		{"{clusters: {values: {v: x}}}", "{{name}}-{{values.v}}", "{{.name}}-{{.values.v}}", "in-cluster-x"},
		{dirs, "{{path[0]}}-{{path.basenameNormalized}}", "{{index .path.segments 0}}-{{.path.basenameNormalized}}",
			"apps-web-1 apps-db"},
		{"{git: {repoURL: local, pathParamPrefix: p, files: [{path: 'env/*/c.json'}]}}",
			"{{env.name}}-{{env.zones.0}}-{{p.path}}", "{{.env.name}}-{{first .env.zones}}-{{.p.path.path}}",
			"dev-1-env/dev prod-2-env/eu/prod"},
		{"{git: {repoURL: local, files: [{path: env}, {path: '**/prod/*', exclude: true}]}}", "{{path.filename}}",
			"{{.path.filename}}", "c.json"},
		{"{matrix: {generators: [" + two + ", " + dirs + "]}}", "{{id}}-{{path.basename}}", "{{.id}}-{{.path.basename}}",
			"a-Web_1 a-db b-Web_1 b-db"},
		{"{merge: {mergeKeys: [id], generators: [" + two +
			", {list: {elements: [{id: b, size: l}, {id: c, size: l}]}}]}}", "{{id}}-{{size}}", "{{.id}}-{{.size}}", "a-s b-l"},
		{"{matrix: {generators: [{clusters: {}}, {matrix: {generators: [" + two + ", {list: {elements: [{k: z}]}}]}}]}}",
			"{{id}}{{k}}", "{{.id}}{{.k}}", "az bz"},
		{"{list: {elements: [{id: a}, {id: b}]}, " +
			"selector: {matchExpressions: [{key: id, operator: NotIn, values: [a]}]}}", "{{id}}", "{{.id}}", "b"},
		{"{list: {elements: [{id: a}], template: {metadata: {name: own}}}}", "{{id}}", "{{.id}}", "own"},
		{"{list: {elements: [{id: a}]}}", "{{id}}{{unknown}}", "", "a{{unknown}}"},
		{"{git: {repoURL: local, directories: [{path: 'env/eu/*'}, {path: apps/db}, {path: 'gone/*'}]}}",
			"{{path}}", "", "apps/db env/eu/prod"},
		{"{git: {repoURL: local, directories: [{path: 'apps/.hidden/*'}]}}", "{{path}}", "", ""},
		{"{git: {repoURL: local, files: [{path: 'en*/dev/c.json'}, {path: ./env/eu/}]}}", "{{env.name}}", "", "dev prod"},
		{"{git: {repoURL: local, files: [{path: '/env/*'}, {path: '../*'}, {path: 'apps/db/x/*'}]}}", "{{path}}", "", ""},
		{"{list: {elements: [{id: 'One Two..three four'}]}}", "", "{{slugify 15 .id | upper}}.{{slugify 6 false .id}}",
			"ONE-TWO-THREE.one-tw"},
		{"{matrix: {generators: [{list: {elements: [{d: db}]}}, {git: {repoURL: local, directories: " +
			"[{path: 'apps/{{.d}}'}], values: {v: '{{.path.path}}', w: '{{.d}}'}}}]}}",
			"", "{{.values.v}}-{{.values.w}}", "apps/db-db"},
	} {
		for useGo, name := range map[string]string{"false": c.plain, "true": c.goTemplate} {
			if name == "" {
				continue
			}
			apps, err := expand(t,
				"{goTemplate: "+useGo+", generators: ["+c.generator+"], template: {metadata: {name: '"+name+"'}}}")
			if err != nil || names(apps) != c.want {
				t.Errorf("%s with %s: got %q, %v; want %q", c.generator, name, names(apps), err, c.want)
			}
		}
	}
}

func TestGeneratedApplication(t *testing.T) {
	apps, err := expand(t, `goTemplate: true
  generators: [{list: {elements: [{id: db, word: 'no', auto: true}]}}]
  template:
    metadata: {name: '{{.id}}', labels: {'{{.id}}': '{{.word}}'}}
    spec:
      project: default
      destination: {namespace: shop}
      source: {repoURL: local, path: 'apps/{{.id}}', helm: {valuesObject: {a: ['{{.word}}', 10000000], b: null}}}
  templatePatch: |
    spec:
      project: other
      {{- if .auto }}
      syncPolicy: {automated: {prune: true}}
      {{- end }}
`)
	must(t, err)
	equal(t, yamldoc.Value(apps[0].Node), yamldoc.Value(document(t, `
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: db, namespace: argocd, labels: {db: 'no'}, finalizers: [resources-finalizer.argocd.argoproj.io]}
spec:
  project: default
  destination: {namespace: shop}
  source: {repoURL: local, path: apps/db, helm: {valuesObject: {a: ['no', 10000000]}}}
  syncPolicy: {automated: {prune: true}}
`).Node))
	equal(t, placesOf(apps[0], "", "spec.destination.namespace", "spec.source.path", "spec.syncPolicy.automated"),
		"app.yaml:7 app.yaml:10 app.yaml:11 app.yaml:8")
}

func TestGeneratorFaults(t *testing.T) {
	const one = "{list: {elements: [{id: a}]}}"
	for spec, want := range map[string]string{
		"generators: [" + one + ", " + one + "], template: {metadata: {name: '{{id}}'}}": `two Applications named "a"`,
		"goTemplate: true, goTemplateOptions: [missingkey=error], generators: [" + one + "], " +
			"template: {metadata: {name: '{{.x}}'}}": "app.yaml:4: ApplicationSet s: metadata.name: ",
		"goTemplate: true, generators: [" + one + "], " +
			"template: {metadata: {name: '{{env \"HOME\"}}'}}": `"env" not defined`,
		"goTemplate: true, goTemplateOptions: [strict]":                                      "unknown option",
		"generators: [{list: {elements: [{id: 1}]}}]":                                        "put it in quotes",
		"generators: [{matrix: {generators: [" + one + "]}}]":                                "exactly two",
		"generators: [{matrix: {generators: [" + one + ", {list: {elements: [{id: b}]}}]}}]": "different values",
		"generators: [{merge: {mergeKeys: [id], " +
			"generators: [" + one + ", {list: {elements: [{id: b}, {id: b}]}}]}}]": "twice",
		"generators: [{lsit: {}}]": "a generator is empty",
	} {
		_, err := expand(t, "{"+spec+"}")
		isFault(t, err, want)
	}
	_, err := expand(t, "{generators: [{matrix: {generators: ["+one+", {pullRequest: {}}]}}]}")
	isUnsupported(t, err, "the pullRequest generator")
}

func TestClustersGenerator(t *testing.T) {
	cluster := func(name, server, env string) Cluster {
		return Cluster{
			Name: name, Server: server, Annotations: map[string]string{"region": "eu-" + env},
			Labels: map[string]string{"argocd.argoproj.io/secret-type": "cluster", "env": env},
		}
	}
	const prod = "{clusters: {selector: {matchLabels: {env: prod}}, values: {v: new}}}"
	for _, c := range []struct{ generator, plain, goTemplate, want string }{
		{"{clusters: {}}", "{{nameNormalized}}", "{{.nameNormalized}}", "dev-1 prod in-cluster"},
		{prod, "{{metadata.annotations.region}}", "{{.metadata.annotations.region}}", "eu-prod"},
		{"{clusters: {selector: {matchExpressions: [{key: env, operator: NotIn, values: [prod]}]}}}",
			"{{metadata.labels.env}}", `{{index .metadata.labels "env"}}{{index .metadata.labels "none"}}`, "dev"},
		{"{merge: {mergeKeys: [server], generators: [{clusters: {values: {v: old}}}, " + prod + "]}}",
			"{{nameNormalized}}-{{values.v}}", "{{.nameNormalized}}-{{.values.v}}", "dev-1-old prod-new in-cluster-old"},
		{"{matrix: {generators: [{list: {elements: [{e: dev}]}}, {clusters: {selector: {matchLabels: {env: '{{.e}}'}}}}]}}",
			"", "{{.name}}", "Dev_1"},
		{"{clusters: {flatList: true}}", "", "{{range .clusters}}{{.name}}.{{end}}", "Dev_1.prod.in-cluster."},
	} {
		for useGo, name := range map[string]string{"false": c.plain, "true": c.goTemplate} {
			if name == "" {
				continue
			}
			r := local(t, nil)
			r.Clusters = []Cluster{cluster("prod", "https://b", "prod"), cluster("Dev_1", "https://a", "dev")}
			output, err := r.Expand(t.Context(), document(t,
				"kind: ApplicationSet\nspec: {goTemplate: "+useGo+", generators: ["+c.generator+"], "+
					"template: {metadata: {name: '"+name+"'}}}"))
			if err != nil || names(output.Documents) != c.want {
				t.Errorf("%s with %s: got %q, %v; want %q", c.generator, name, names(output.Documents), err, c.want)
			}
		}
	}
}
