package record

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// The file is what format 2 means. It must never change.
func TestFormat2OpensWhole(t *testing.T) {
	var stored struct{ Record, Overrides, Repository json.RawMessage }
	if err := json.Unmarshal(must(os.ReadFile("testdata/format-2.json")), &stored); err != nil {
		t.Fatal(err)
	}
	state := &State{Sources: []*load.Source{{}}}
	parts := func(s *State) []any { return []any{&s.Record, &s.Stored, &s.Sources[0].Content} }
	texts := []json.RawMessage{stored.Record, stored.Overrides, stored.Repository}
	for i, part := range parts(state) {
		if err := json.Unmarshal(texts[i], part); err != nil {
			t.Fatal(err)
		}
	}
	client := fake.NewClientset()
	if err := NewStore(client).Write(t.Context(), state); err != nil {
		t.Fatal(err)
	}
	read := must(NewStore(client).Read(t.Context()))
	read.Overrides, read.Packages[0].Digest = "", "" // The file has the blobs themselves.
	for i, part := range parts(read) {
		var want, got any
		if err := errors.Join(json.Unmarshal(texts[i], &want), json.Unmarshal(must(json.Marshal(part)), &got)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("it lost something: %s", diff)
		}
	}

	store := NewStore(client)
	record := must(store.ReadRecord(t.Context()))
	record.Packages = nil
	if store.WriteRecord(t.Context(), record) != nil || must(store.ReadRecord(t.Context())).Format != 1 {
		t.Error("with no repository, earlier releases should be able to read the record again")
	}
}
