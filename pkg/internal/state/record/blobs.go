package record

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	blobLabel       = "idpbuilder.dev/blob"
	partsAnnotation = "idpbuilder.dev/parts"
	partKey         = "part"
	// partSize keeps a Secret under the API server's limit of 1 MiB.
	partSize = 768 << 10
)

// blobs keeps values by the SHA-256 of their JSON, compressed and cut into Secrets.
type blobs struct {
	secrets typed.SecretInterface
	// whole has the digests of those that have been read, and not collected since.
	whole map[string]bool
}

// labelOf shortens a digest to what a label's value can hold.
func labelOf(digest string) string { return fmt.Sprintf("%.40s", digest) }

func partName(digest string, part int) string {
	return fmt.Sprintf("blob-%s-%d", labelOf(digest), part)
}

func (b blobs) write(ctx context.Context, value any) (string, error) {
	var text bytes.Buffer
	if err := json.NewEncoder(&text).Encode(value); err != nil {
		return "", err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(text.Bytes()))
	if b.whole[digest] {
		return digest, nil
	}
	// The first part is written last, so it stands for the whole.
	if _, err := b.secrets.Get(ctx, partName(digest, 0), metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return digest, err
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := text.WriteTo(writer); err != nil {
		return "", err
	}
	if err := writer.Close(); err != nil {
		return "", err
	}
	parts := slices.Collect(slices.Chunk(packed.Bytes(), partSize))
	for i, part := range slices.Backward(parts) {
		secret := &corev1.Secret{Data: map[string][]byte{partKey: part}, ObjectMeta: metav1.ObjectMeta{
			Name:        partName(digest, i),
			Labels:      map[string]string{blobLabel: labelOf(digest)},
			Annotations: map[string]string{partsAnnotation: strconv.Itoa(len(parts))},
		}}
		_, err := b.secrets.Create(ctx, secret, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) { // from a run that was killed
			_, err = b.secrets.Update(ctx, secret, metav1.UpdateOptions{})
		}
		if err != nil {
			return "", fmt.Errorf("writing Secret %s/%s: %w", Namespace, secret.Name, err)
		}
	}
	return digest, nil
}

func (b blobs) read(ctx context.Context, digest string, into any) error {
	var packed bytes.Buffer
	for i, parts := 0, 1; i < parts; i++ {
		secret, err := b.secrets.Get(ctx, partName(digest, i), metav1.GetOptions{})
		if err != nil {
			return err
		}
		parts, _ = strconv.Atoi(secret.Annotations[partsAnnotation]) // the digest catches a wrong count
		packed.Write(secret.Data[partKey])
	}
	var text []byte
	reader, err := gzip.NewReader(&packed)
	if err == nil {
		text, err = io.ReadAll(reader)
	}
	if err != nil || fmt.Sprintf("%x", sha256.Sum256(text)) != digest {
		return fmt.Errorf("the Secrets %s/blob-%s-* are damaged: start again with --recreate", Namespace, labelOf(digest))
	}
	b.whole[digest] = true
	// Unlike encoding/json, this keeps a whole number whole.
	return kjson.Unmarshal(text, into)
}

// collect deletes every blob but those with the digests to keep.
func (b blobs) collect(ctx context.Context, keep []string) error {
	clear(b.whole)
	labels := make([]string, len(keep))
	for i, digest := range keep {
		labels[i] = labelOf(digest)
	}
	selector := fmt.Sprintf("%s,%[1]s notin (%s)", blobLabel, strings.Join(labels, ","))
	unused, err := b.secrets.List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return fmt.Errorf("listing stored packages: %w", err)
	}
	// By name, so that a first part goes before the rest and never stands for less than the whole.
	slices.SortFunc(unused.Items, func(a, b corev1.Secret) int { return strings.Compare(a.Name, b.Name) })
	for _, secret := range unused.Items {
		if err := b.secrets.Delete(ctx, secret.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting Secret %s/%s: %w", Namespace, secret.Name, err)
		}
	}
	return nil
}
