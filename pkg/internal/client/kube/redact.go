package kube

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// PrivateLabel is on the Secrets that hold a value from the user's environment or files.
	PrivateLabel = "idpbuilder.dev/private"
	// PrivateAnnotation has, as JSON, the source of each such key. That is empty for a key that is made of others.
	PrivateAnnotation = "idpbuilder.dev/private-keys"
	// shortestSecret keeps a Secret's "true" or "admin" from being struck out everywhere.
	shortestSecret, shortestPrivate = 8, 5
	// longestSecret leaves out blobs, such as a stored package, which would only make the search slow.
	longestSecret = 4096
)

// PrivateKeys returns what PrivateAnnotation holds.
func PrivateKeys(secret *corev1.Secret) (sources map[string]string) {
	_ = json.Unmarshal([]byte(secret.Annotations[PrivateAnnotation]), &sources) // Most have none.
	return sources
}

// PrivateSecrets returns those with PrivateLabel.
func (c *Client) PrivateSecrets(ctx context.Context) ([]corev1.Secret, error) {
	list, err := c.CoreV1().Secrets("").List(ctx, metav1.ListOptions{LabelSelector: PrivateLabel})
	if err != nil {
		return nil, fmt.Errorf("listing Secrets: %w", err)
	}
	return list.Items, nil
}

// PrivateRedactor returns what strikes out the values that users have supplied.
func (c *Client) PrivateRedactor(ctx context.Context) (*strings.Replacer, error) {
	secrets, err := c.PrivateSecrets(ctx)
	for i := range secrets {
		sources := PrivateKeys(&secrets[i])
		maps.DeleteFunc(secrets[i].Data, func(key string, _ []byte) bool { return sources[key] == "" })
	}
	return Redactor(secrets), err
}

// Redactor returns what strikes out each value of some Secrets.
func Redactor(secrets []corev1.Secret) *strings.Replacer {
	var values []string
	for _, secret := range secrets {
		sources := PrivateKeys(&secret)
		for key, data := range secret.Data {
			shortest := shortestSecret
			if sources[key] != "" {
				shortest = shortestPrivate
			} else if key == "username" || key == "namespace" { // Names are what all other text is made of.
				continue
			}
			forms := encodings(string(data))
			for line := range strings.Lines(string(data)) {
				forms = append(forms, strings.TrimSpace(line))
			}
			values = append(values, slices.DeleteFunc(forms, func(form string) bool {
				return len(form) < shortest || len(form) > longestSecret
			})...)
		}
	}
	// The longest come first, so that striking out a value's prefix does not leave the rest.
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, "[secret]")
	}
	return strings.NewReplacer(pairs...)
}

// encodings returns a value as a URL, a header and a structured log would have it.
func encodings(value string) []string {
	query, quoted := url.QueryEscape(value), strconv.Quote(value)
	inJSON, _ := json.Marshal(value) // A string cannot fail.
	return []string{
		query, strings.ReplaceAll(query, "+", "%20"), base64.StdEncoding.EncodeToString([]byte(value)),
		quoted[1 : len(quoted)-1], string(inJSON[1 : len(inJSON)-1]),
	}
}
