package render

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const everyVaryingFunction = `{{- $key := genPrivateKey "ed25519" }}{{ $ca := genCAWithKey "ca" 1 $key }}
{{- $ca = buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key) }}
data:
  all: {{ list (randAlpha 4) (randAlphaNum 4) (randAscii 4) (randNumeric 4) (4 | randBytes) (randInt 1 9)
    (shuffle "abc") uuidv4 (now | date "15:04:05.000000") (ago now) (bcrypt "x") (htpasswd "u" "x")
    (encryptAES "k" "x") (genCA "ca" 1).Cert (genSelfSignedCert "a" nil nil 1).Key
    (genSelfSignedCertWithKey "a" nil nil 1 $key).Cert (genSignedCert "a" nil (list "a") 1 $ca).Cert
    (genSignedCertWithKey "a" nil nil 1 $ca $key).Cert (keys .Values) (values .Values) | toJson | quote }}
  fromValues: {{ tpl .Values.text . }}
`

func TestRepeatable(t *testing.T) {
	chart := files{
		"charts/c/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
		"charts/c/values.yaml":      "{text: 'x{{ randAlphaNum 20 }}', a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, h: 8, i: 9}",
		"charts/c/templates/a.yaml": configMap("a") + everyVaryingFunction,
		"kustomization.yaml":        "helmCharts: [{name: c, releaseName: r}]",
		"plain/kustomization.yaml":  "resources: []",
	}
	for _, dir := range []string{"charts/c", "."} {
		render := func(repeatable bool) (all, fromValues string) {
			r := local(t, chart)
			r.Repeatable = repeatable
			output, err := r.Manifests(t.Context(), app(t, "{repoURL: local, path: "+dir+"}"))
			must(t, err)
			equal(t, output.Varies, slices.Sorted(maps.Keys(standIns())))
			next, err := r.Manifests(t.Context(), app(t, "{repoURL: local, path: plain}"))
			must(t, err)
			equal(t, len(next.Varies), 0)
			data := yamldoc.Get(output.Documents[0].Node, "data")
			return yamldoc.String(data, "all"), yamldoc.String(data, "fromValues")
		}
		first, firstText := render(true)
		second, secondText := render(true)
		_, realText := render(false)
		equal(t, first+firstText, second+secondText)
		if len(firstText) != 21 || len(realText) != 21 || realText == firstText {
			t.Errorf("%s: the stand-in is %q, and the real value %q", dir, firstText, realText)
		}
	}
}

func TestStandInsShowAChangeOfArguments(t *testing.T) {
	var all []string
	calls := []string{
		`randAlphaNum 8`, `randAlphaNum 9`, `randAlpha 8`, `randAscii 8`, `randInt 0 10`, `randInt 0 11`,
		`htpasswd "u" "a"`, `htpasswd "u" "b"`, `(genCA "a" 1).Cert`, `(genCA "a" 2).Cert`,
	}
	for i, call := range calls {
		all = append(all, configMap(strings.Repeat("a", i+1))+"value: {{ "+call+" | quote }}\n")
	}
	r := local(t, files{
		"Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "templates/a.yaml": strings.Join(all, "---\n"),
	})
	r.Repeatable = true
	values := map[string]bool{}
	for _, doc := range manifests(t, r, "{repoURL: local}") {
		values[yamldoc.String(doc.Node, "value")] = true
	}
	equal(t, len(values), len(calls))
}
