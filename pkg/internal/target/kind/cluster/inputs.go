package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

const (
	// maxKindConfig keeps the template well within the ConfigMap that records it.
	maxKindConfig = 256 << 10
	fetchTimeout  = 30 * time.Second
)

// ReadKindConfig returns the text of a --kind-config file or URL.
func ReadKindConfig(ctx context.Context, pathOrURL string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	shown := pathOrURL
	var body io.ReadCloser
	var err error
	if u, bad := url.Parse(pathOrURL); bad == nil && (u.Scheme == "http" || u.Scheme == "https") {
		shown = u.Scheme + "://" + u.Host + u.Path // The rest may be a secret.
		body, err = get(limited, pathOrURL)
	} else {
		body, err = os.Open(pathOrURL)
	}
	var content []byte
	if err == nil {
		defer func() { _ = body.Close() }()
		content, err = io.ReadAll(io.LimitReader(body, maxKindConfig+1))
	}
	text := string(yamldoc.Text(content))
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		if cause := errors.Unwrap(err); cause != nil {
			err = cause // without the path or URL
		}
		return "", problem.New("--kind-config %s: %v", shown, err)
	case len(content) > maxKindConfig:
		return "", problem.New("--kind-config %s: is larger than %d KiB, which is the limit", shown, maxKindConfig>>10)
	case strings.TrimSpace(text) == "":
		return "", problem.New("--kind-config %s: is empty", shown)
	}
	return text, nil
}

func get(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: fetch.Transport(ctx)}).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return response.Body, nil
}
