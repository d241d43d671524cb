package load

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

const (
	privateKey = "-----BEGIN EC PRIVATE KEY-----\nAAAA\n-----END EC PRIVATE KEY-----\n"
	kubeconfig = "apiVersion: v1\nclusters: []\nkind: Config\nusers: []\n"
)

func TestWhatCountsAsACredential(t *testing.T) {
	indented := "  " + strings.ReplaceAll(privateKey, "\n", "\n  ")
	for want, examples := range map[bool]files{
		true: {
			".env": "A=b", "a/.env.local": "A=b", "prod.ENV": "A=b", ".envrc": "export A=b",
			"kubeconfig": kubeconfig, "admin.yaml": "\ufeff" + strings.ReplaceAll(kubeconfig, "\n", "\r\n"),
			"admin.json": `{"kind":"Config","clusters":[],"users":[]}`,
			"id_ecdsa":   privateKey, "both.pem": "-----BEGIN CERTIFICATE-----\n" + privateKey, "a.p12": "\x30\x82",
			"age.txt": "# public\nAGE-SECRET-KEY-1", "terraform.tfstate": "{}", ".netrc": "machine a",
			"gcp.json": `{"private_key": "-----BEGIN PRIVATE KEY-----"}`, ".npmrc": "//a/:_authToken=b",
			"config.json": `{"auths": {"a": {"auth": "Yg=="}}}`, "credentials": "[a]\naws_secret_access_key = b",
		},
		false: {
			".env.example": "A=", "empty.env": "", "env.yaml": configMap, ".env.yaml": configMap,
			"ca.pem": "-----BEGIN CERTIFICATE-----\n", "id_ecdsa.pub": "ecdsa AAAA", ".npmrc": "//a/:_authToken=${T}",
			"secret.yaml": "kind: Secret\nstringData:\n tls.key: |\n" + indented, "values.yaml": "key: |\n" + indented,
			"secret.json":   `{"kind": "Secret", "stringData": {"private_key": "-----BEGIN PRIVATE KEY-----"}}`,
			"values-a.yaml": `access: '{"kind": "Config", "clusters": [], "users": []}'`,
			"held.yaml":     "kind: Secret\nmetadata: {}\nstringData:\n a: |\n  kind: Config\n  clusters: []\n  users: []\n",
		},
	} {
		for name, text := range examples {
			if got := credentialIn(name, filetree.File{Data: []byte(text)}); (got != "") != want {
				t.Errorf("%s: got %q", name, got)
			}
		}
	}
}

func TestACredentialIsPublishedOnlyForAManifestThatReadsIt(t *testing.T) {
	const key = "certs/my tls.key"
	chart := func(template, values string) files {
		return files{"p/m/Chart.yaml": "", "p/m/templates/t.yaml": template, "p/m/values.yaml": values}
	}
	generator := func(file, entry string) files { return files{file: "secretGenerator: [{files: [" + entry + "]}]"} }
	linked := generator("p/m/kustomization.yaml", "link/my tls.key")
	linked["p/m/link"] = "-> certs"
	for published, cases := range map[bool]map[string]files{
		true: {
			"a generator":       generator("p/m/kustomization.yaml", key),
			"a keyed generator": generator("p/m/overlay/kustomization.yaml", "tls.key=../"+key),
			"through a link":    linked,
			"a chart's path":    chart(`{{ .Files.Get "`+key+`" }}`, ""),
			"a chart's pattern": chart(`{{ (.Files.Glob "certs/*").AsSecrets }}`, ""),
			"a chart's format":  chart(`{{ .Files.Get (printf "certs/%s.key" .Values.name) }}`, ""),
			"a chart's value":   chart(`{{ .Files.Get .Values.key }}`, "key: "+key),
			"Jsonnet":           {"p/m/lib/a.jsonnet": `importstr '../` + key + `'`},
			"a file parameter":  {"p/app.yaml": application + "    helm: {fileParameters: [{path: " + key + "}]}"},
			"a skeleton": {
				"p/m/t.yaml": "{apiVersion: scaffolder.backstage.io/v1beta3, kind: Template, spec: {url: ./certs}}",
			},
		},
		false: {
			"nothing":             {},
			"a link":              {"p/m/link": "-> " + key},
			"a mount":             {"p/m/pod.yaml": "kind: Pod\nsubPath: " + key, "p/m/README.md": key},
			"a patch's target":    {"p/m/certs/kustomization.yaml": "patches: [{target: {name: '*'}}]"},
			"a comment":           {"p/m/kustomization.yaml": "resources: [a.yaml] # " + key},
			"another directory's": generator("p/m/overlay/kustomization.yaml", key),
			"another chart file":  chart(`{{ .Files.Get "a.conf" }} {{ printf "%s/%s" .A .B }}`, "mount: "+key),
		},
	} {
		for name, extra := range cases {
			t.Run(name, func(t *testing.T) {
				extra = maps.Clone(extra)
				extra["p/m/"+key] = privateKey
				enter(t, extra)
				sources, problems := read(t, "p")
				paths := sources[0].Directories["m"].Files.Paths()
				warned, noted := strings.Contains(problems.Error(), "refers to it: keep real"), len(sources[0].Notes) == 1
				if slices.Contains(paths, key) != published || warned != published || noted == published ||
					!published && slices.Contains(paths, "link") {
					t.Errorf("published %q, with the problems %v and the notes %q", paths, problems, sources[0].Notes)
				}
			})
		}
	}
}

func TestAChartsTemplateIsNoCredential(t *testing.T) {
	enter(t, files{"p/m/Chart.yaml": "", "p/m/templates/_a.tpl": "{{ define \"a\" }}\n" + kubeconfig + "{{ end }}"})
	equal(t, mustRead(t, "p").Directories["m"].Files.Paths(), []string{"Chart.yaml", "a.yaml", "templates/_a.tpl"})
}

// reparsePoint is how Windows shows a file that OneDrive keeps, or a link of a kind that Go does not know.
type reparsePoint struct{ fs.FileInfo }

func (reparsePoint) Mode() fs.FileMode { return fs.ModeIrregular }
func (reparsePoint) IsDir() bool       { return false }

func TestAReparsePointIsNeverLeftOutInSilence(t *testing.T) {
	enter(t, files{"p/m/dir/b.yaml": ""})
	w := walker{disk: &disk{}, tree: filetree.Tree{}}
	for name, readable := range map[string]bool{"a.yaml": true, "dir": false} {
		full := filepath.Join("p", "m", name)
		info, err := os.Stat(full)
		if err != nil {
			t.Fatal(err)
		}
		if _, err = w.add(full, name, fs.FileInfoToDirEntry(reparsePoint{info}), nil); (err == nil) != readable {
			t.Errorf("%s: got %v", name, err)
		}
	}
	equal(t, string(w.tree["a.yaml"].Data), configMap)
}

func TestGoTakesJunctionsForSymbolicLinks(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); !strings.Contains(build.String(), "winsymlink=0") {
		t.Error("go.mod lacks godebug winsymlink=0, so a Windows junction would not be followed")
	}
}
