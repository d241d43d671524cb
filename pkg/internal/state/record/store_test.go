package record

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	kubetesting "k8s.io/client-go/testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func clusterWith(record string, secrets ...corev1.Secret) *fake.Clientset {
	objects := []runtime.Object{&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "idpbuilder", Name: "record"},
		Data:       map[string]string{"record.json": record},
	}}
	for _, secret := range secrets {
		objects = append(objects, &secret)
	}
	return fake.NewClientset(objects...)
}

// The file is what format 1 means. It must never change.
func TestFormat1OpensWhole(t *testing.T) {
	var stored struct {
		Record  json.RawMessage
		Secrets []corev1.Secret
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/format-1.json")), &stored); err != nil {
		t.Fatal(err)
	}
	client := clusterWith(string(stored.Record), stored.Secrets...)
	state := must(NewStore(client).Read(t.Context()))

	same := func(what string, value any, text []byte) {
		var want, got any
		if err := errors.Join(json.Unmarshal(text, &want), json.Unmarshal(must(json.Marshal(value)), &got)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s lost something: %s", what, diff)
		}
	}
	same("the index", state.Record, stored.Record)
	secret := must(client.CoreV1().Secrets(Namespace).Get(t.Context(), "credentials", metav1.GetOptions{}))
	same("the credentials", state.Credentials, secret.Data["credentials.json"])
	content := load.Content{
		Files: []load.File{{Name: "kustomization.yaml", Data: []byte("kind: Application\n"), Built: true}},
		Directories: map[string]load.Directory{"manifests": {Base: "manifests",
			Files: filetree.Tree{"link": {Link: "run.sh"}, "run.sh": {Data: []byte("true\n"), Executable: true}}}},
	}
	overrides := plan.Overrides{
		Custom:  map[string][]plan.File{"argocd": {{Name: "cm.yaml", Data: []byte("kind: ConfigMap\n")}}},
		Patches: []plan.File{{Name: "p.yaml", Data: []byte("kind: Service\n")}},
		Values:  map[string]map[string]any{"shop": {"replicas": int64(3)}},
	}
	if diff := cmp.Diff(content, state.Sources[0].Content) + cmp.Diff(overrides, state.Stored); diff != "" {
		t.Error(diff)
	}
	if content.Digest() != state.Packages[0].Digest {
		t.Error("the same content now has another digest")
	}
}

func TestUnreadableRecords(t *testing.T) {
	for record, want := range map[string]string{
		`{"format": 3, "binary": "v9.0.0", "packages": "of another type"}`: "format 3, from idpbuilder v9.0.0",
		`{"format": 1, "packages": 3}`:                                     "is damaged",
		`{}`:                                                               "is damaged",
		``:                                                                 "is damaged",
	} {
		if _, err := NewStore(clusterWith(record)).Read(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", record, err, want)
		}
	}
}

func stateWith(data []byte) *State {
	src := &load.Source{
		Identity: load.Identity{ID: "a"},
		Content:  load.Content{Files: []load.File{{Name: "a", Data: data}}},
	}
	return &State{Record: Record{Packages: []Package{{Identity: src.Identity}}}, Sources: []*load.Source{src}}
}

func TestAWriteCutShortLeavesTheOldStateOrTheNew(t *testing.T) {
	large := make([]byte, 2*partSize)
	_, _ = rand.Read(large)
	for allowed := 0; ; allowed++ {
		client := fake.NewClientset()
		if err := NewStore(client).Write(t.Context(), stateWith([]byte("old"))); err != nil {
			t.Fatal(err)
		}
		left := allowed
		client.PrependReactor("*", "*", func(action kubetesting.Action) (bool, runtime.Object, error) {
			if action.GetVerb() != "get" && action.GetVerb() != "list" {
				left--
			}
			return left < 0, nil, errors.New("killed")
		})
		write := func() error {
			store := NewStore(client)
			must(store.Read(t.Context()))
			state := stateWith(large)
			if err := store.Write(t.Context(), state); err != nil {
				return err
			}
			return store.Collect(t.Context(), state.Record)
		}
		read := func() string { return string(must(NewStore(client).Read(t.Context())).Sources[0].Files[0].Data) }
		finished := write() == nil
		left = 1000
		if got := read(); got != "old" && got != string(large) {
			t.Fatalf("after %d writes, the package is neither", allowed)
		}
		if err := write(); err != nil || read() != string(large) {
			t.Fatalf("after %d writes, a second run did not finish the job: %v", allowed, err)
		}
		// The credentials, the overrides and the package's three parts.
		secrets := must(client.CoreV1().Secrets(Namespace).List(t.Context(), metav1.ListOptions{})).Items
		if len(secrets) != 5 {
			t.Fatalf("after %d writes, %d Secrets are left", allowed, len(secrets))
		}
		if finished {
			return
		}
	}
}
