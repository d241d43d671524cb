package record

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// Namespace holds everything that a cluster remembers.
const Namespace = "idpbuilder"

const (
	recordName      = "record"
	recordKey       = "record.json"
	credentialsName = "credentials"
	credentialsKey  = "credentials.json"
	generatedName   = "generated"
	managedBy       = "app.kubernetes.io/managed-by"
)

// Made reports whether a store made the namespace.
func Made(namespace metav1.Object) bool { return namespace.GetLabels()[managedBy] == "idpbuilder" }

// State is a record with all that it refers to.
type State struct {
	// Record has the format 0 in a cluster that has none yet.
	Record
	Credentials credentials.Credentials
	Stored      plan.Overrides
	Sources     []*load.Source
}

// Store reads and writes one cluster's state.
type Store struct {
	client kubernetes.Interface
	// index is the record's ConfigMap as last seen, so that a write cannot undo another run's.
	index *corev1.ConfigMap
	blobs blobs
}

// NewStore returns a store that has read nothing yet.
func NewStore(client kubernetes.Interface) *Store {
	return &Store{client: client, blobs: blobs{client.CoreV1().Secrets(Namespace), map[string]bool{}}}
}

// ReadRecord reads the index alone.
func (s *Store) ReadRecord(ctx context.Context) (Record, error) {
	var record Record
	index, err := s.client.CoreV1().ConfigMaps(Namespace).Get(ctx, recordName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return record, nil
	} else if err != nil {
		return record, fmt.Errorf("reading the cluster's record: %w", err)
	}
	s.index = index
	// The format comes first and by itself, since a newer one may give other fields other types.
	var header struct {
		Format int    `json:"format"`
		Binary string `json:"binary"`
	}
	if err = json.Unmarshal([]byte(index.Data[recordKey]), &header); header.Format > Format {
		return record, problem.New("the cluster's record has format %d, from idpbuilder %s, and this idpbuilder "+
			"reads up to format %d: use the newer one, or start again with --recreate", header.Format, header.Binary, Format)
	}
	if err != nil || header.Format < 1 || json.Unmarshal([]byte(index.Data[recordKey]), &record) != nil {
		return record, fmt.Errorf("ConfigMap %s/%s is damaged: restore it, or start again with --recreate",
			Namespace, recordName)
	}
	return record, nil
}

// Read reads the whole state.
func (s *Store) Read(ctx context.Context) (*State, error) {
	record, err := s.ReadRecord(ctx)
	if err != nil {
		return nil, err
	}
	state := &State{Record: record}
	secret, err := s.blobs.secrets.Get(ctx, credentialsName, metav1.GetOptions{})
	if err == nil {
		err = json.Unmarshal(secret.Data[credentialsKey], &state.Credentials)
	}
	if err != nil && (record.Format > 0 || !apierrors.IsNotFound(err)) {
		return nil, fmt.Errorf("reading Secret %s/%s: %w", Namespace, credentialsName, err)
	}
	if record.Format == 0 {
		return state, nil
	}
	if err := s.blobs.read(ctx, record.Overrides, &state.Stored); err != nil {
		return nil, fmt.Errorf("reading the stored overrides: %w", err)
	}
	for _, pkg := range record.Packages {
		src := &load.Source{Identity: pkg.Identity}
		if err := s.blobs.read(ctx, pkg.Digest, &src.Content); err != nil {
			return nil, fmt.Errorf("reading the stored package %s: %w", pkg.Name, err)
		}
		state.Sources = append(state.Sources, src)
	}
	return state, nil
}

// Write stores a state. The record goes last, so a run that is killed leaves the old state or the new.
func (s *Store) Write(ctx context.Context, state *State) error {
	if s.index == nil {
		namespace := &corev1.Namespace{}
		namespace.Name, namespace.Labels = Namespace, map[string]string{managedBy: "idpbuilder"}
		_, err := s.client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("making the namespace %s: %w", Namespace, err)
		}
	}
	text, err := json.Marshal(state.Credentials)
	if err != nil {
		return err
	}
	_, err = s.updateSecret(ctx, credentialsName, func(data map[string][]byte) { data[credentialsKey] = text })
	if err != nil {
		return err
	}
	if state.Overrides, err = s.blobs.write(ctx, state.Stored); err != nil {
		return err
	}
	for i, src := range state.Sources {
		if state.Packages[i].Digest, err = s.blobs.write(ctx, src.Content); err != nil {
			return fmt.Errorf("storing the package %s: %w", src.Name, err)
		}
	}
	return s.WriteRecord(ctx, state.Record)
}

// Collect deletes what earlier states have stored, and a record that has been written does not refer to.
func (s *Store) Collect(ctx context.Context, record Record) error {
	keep := []string{record.Overrides}
	for _, pkg := range record.Packages {
		keep = append(keep, pkg.Digest)
	}
	return s.blobs.collect(ctx, keep)
}

// WriteRecord writes the index alone.
func (s *Store) WriteRecord(ctx context.Context, record Record) error {
	// A release that knows only format 1 would take a repository for an empty package, and remove its Applications.
	if record.Format = 1; record.HasRepository() {
		record.Format = Format
	}
	text, err := json.MarshalIndent(record, "", " ")
	if err != nil {
		return err
	}
	configMaps := s.client.CoreV1().ConfigMaps(Namespace)
	index := &corev1.ConfigMap{Data: map[string]string{recordKey: string(text)}}
	index.Name = recordName
	if s.index == nil {
		index, err = configMaps.Create(ctx, index, metav1.CreateOptions{})
	} else {
		index.ObjectMeta = s.index.ObjectMeta
		index, err = configMaps.Update(ctx, index, metav1.UpdateOptions{})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return errors.New("another run of idpbuilder changed this cluster meanwhile: let it end, then run this again")
	} else if err != nil {
		return fmt.Errorf("writing the cluster's record: %w", err)
	}
	s.index = index
	return nil
}

// Discard deletes what a run has left that was killed before it wrote the first record.
func (s *Store) Discard(ctx context.Context) error {
	namespaces := s.client.CoreV1().Namespaces()
	namespace, err := namespaces.Get(ctx, Namespace, metav1.GetOptions{})
	if err == nil && Made(namespace) {
		err = namespaces.Delete(ctx, Namespace, metav1.DeleteOptions{})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the namespace %s: %w", Namespace, err)
	}
	return nil
}

// UpdateGenerated changes the values that were generated for packages, and returns them all.
func (s *Store) UpdateGenerated(ctx context.Context, change func(values map[string][]byte)) (map[string][]byte, error) {
	return s.updateSecret(ctx, generatedName, change)
}

// updateSecret changes, or makes, one of the store's own Secrets, and returns its data.
func (s *Store) updateSecret(
	ctx context.Context, name string, change func(data map[string][]byte),
) (map[string][]byte, error) {
	secret, err := s.blobs.secrets.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{}}
		change(secret.Data)
		secret, err = s.blobs.secrets.Create(ctx, secret, metav1.CreateOptions{})
	case err == nil:
		changed := secret.DeepCopy()
		if changed.Data == nil {
			changed.Data = map[string][]byte{}
		}
		if change(changed.Data); !maps.EqualFunc(changed.Data, secret.Data, bytes.Equal) {
			secret, err = s.blobs.secrets.Update(ctx, changed, metav1.UpdateOptions{})
		}
	}
	if err != nil {
		return nil, fmt.Errorf("writing Secret %s/%s: %w", Namespace, name, err)
	}
	return secret.Data, nil
}
