package redirect

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"reflect"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const published = "http://gitea:3000/admin/copy.git"

func rewriter() *Rewriter {
	return New(Rules{
		URLs:    map[string]string{"example.test/org/gitops": published},
		Commits: map[string]string{"abc1234": "commit-abc1234"},
		Servers: []string{"https://prod.test"}, Namespace: "gitops", HideClusters: true,
	})
}

func TestText(t *testing.T) {
	const same = ""
	for _, row := range []struct{ file, text, want string }{
		{"a.yaml", "url: https://example.test/org/gitops\r\n", "url: " + published + "\r\n"},
		{"a.yaml", `{"repoURL":"git@example.test:Org/GitOps.git"}`, `{"repoURL":"` + published + `"}`},
		{"a.yaml", "[ssh://git@example.test:22/org/gitops/, x]", "[" + published + ", x]"},
		{"a.yaml", "https://example.test/org/gitops-old https://example.test/org/gitops.wiki", same},
		{"a.yaml", "https://example.test/org/gitops/blob/main/a.md https://example.test/org/gitops*", same},
		{"a.yaml", "https://example.test/org/gitops{{ .suffix }} image: example.test/org/gitops", same},
		{"a.yaml", "https://not-example.test/org/gitops https://example.test/other/org/gitops", same},
		{"kustomization.yaml", "- example.test/org/gitops/base/web?ref=abc1234",
			"- " + published + "//base/web?ref=commit-abc1234"},
		{"kustomization.yml", "- git@example.test:org/gitops.git//base", "- " + published + "//base"},
		{"kustomization.yaml", "- https://example.test/org/gitops/raw/main/a.yaml", same},
		{"a.yaml", "argocd.argoproj.io/secret-type: repository\n  url: git@example.test:org/gitops\n", same},
		{"a.yaml", "targetRevision: 'abc1234'\ntag: abc1234", "targetRevision: 'commit-abc1234'\ntag: abc1234"},
		{"a.yaml", "server: https://prod.test/\nhost: https://prod.test:8443",
			"server: " + InCluster + "\nhost: https://prod.test:8443"},
		{"a.yaml", "{namespace: gitops}\nnamespace: gitops-2\nname: gitops",
			"{namespace: argocd}\nnamespace: gitops-2\nname: gitops"},
		{"a.yaml", `"argocd.argoproj.io/secret-type": "cluster"`, `"idpbuilder.dev/secret-type": "cluster"`},
	} {
		if got, want := rewriter().Text(row.file, row.text), cmp.Or(row.want, row.text); got != want {
			t.Errorf("%q became %q, want %q", row.text, got, want)
		}
	}
}

// A root is rewritten as nodes, and the file that it is in as text. If they differed, a root that manages itself
// would never be in sync.
func TestDocumentsAndFilesAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := []string{"repoURL", "server", "namespace", "targetRevision", "name", "argocd.argoproj.io/secret-type"}
	values := []string{
		"https://example.test/org/gitops", "git@example.test:org/gitops.git", "https://prod.test", "gitops", "abc1234",
		"cluster", "other", "repo: https://example.test/org/gitops\nnamespace: gitops\n",
	}
	for range 300 {
		object := map[string]any{"list": []any{values[random.IntN(len(values))]}}
		for range 3 {
			object[keys[random.IntN(len(keys))]] = values[random.IntN(len(values))]
		}
		text, err := yaml.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		written, _ := yamldoc.Decode("a.yaml", text)
		once := rewriter().Tree(filetree.Tree{"a.yaml": {Data: text}})
		asFile, problems := yamldoc.Decode("a.yaml", once["a.yaml"].Data)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		asNodes := rewriter().Document(written[0])
		if !reflect.DeepEqual(yamldoc.Value(asFile[0].Node), yamldoc.Value(asNodes.Node)) {
			t.Fatalf("%s\nas a file: %v\nas nodes: %v", text, yamldoc.Value(asFile[0].Node), yamldoc.Value(asNodes.Node))
		}
		if bytes.Count(text, []byte("\n")) != bytes.Count(once["a.yaml"].Data, []byte("\n")) {
			t.Fatalf("lines have moved in:\n%s", text)
		}
		if twice := rewriter().Tree(once); !reflect.DeepEqual(once, twice) {
			t.Fatalf("a second rewrite has changed:\n%s", once["a.yaml"].Data)
		}
	}
}
