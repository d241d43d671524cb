package render

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/atomicfile"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

const (
	downloadTimeout = 3 * time.Minute
	keepUnused      = 30 * 24 * time.Hour
)

var errNotFound = errors.New("the server answers 404 Not Found")

func isHTTP(text string) bool {
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
}

// getFile returns the file at a URL: from the server or, offline, as it last was.
func (r *Renderer) getFile(ctx context.Context, address string) (*repository, error) {
	data, err := r.cached(address, fetch.Redact(address), false, func() ([]byte, error) { return r.get(ctx, address) })
	return &repository{storage: newMemory(filetree.Tree{downloaded: {Data: data}})}, err
}

// get never puts a URL's credentials or query in an error.
func (r *Renderer) get(ctx context.Context, address string) (data []byte, err error) {
	defer func() {
		if quoting, ok := errors.AsType[*url.Error](err); ok {
			err = quoting.Err
		}
		if err != nil {
			err = fmt.Errorf("cannot download %s: %w", fetch.Redact(address), err)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("not a valid URL")
	}
	response, err := r.client(ctx).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(response.Body)
	case http.StatusNotFound:
		return nil, errNotFound
	}
	return nil, unreachable{fmt.Errorf("the server answers %s", response.Status)}
}

// client returns one whose requests end with ctx, have a deadline and get a bounded answer,
// also when a library makes them that takes no context.
func (r *Renderer) client(ctx context.Context) *http.Client {
	return &http.Client{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
		var response *http.Response
		cancel, host := func() {}, "download "+request.URL.Scheme+"://"+request.URL.Host
		err := r.contact(ctx, host, func(error) bool { return true }, func() (err error) {
			limited, endLimit := context.WithTimeout(ctx, downloadTimeout)
			limited, endWait := fetch.Impatient(limited)
			cancel = func() { endWait(); endLimit() }
			response, err = cmp.Or(r.transport, fetch.Transport(ctx)).RoundTrip(request.WithContext(limited))
			return err
		})
		if err != nil {
			cancel()
			return nil, unreachable{err}
		}
		response.Body = &boundedBody{response.Body, cancel, maxFileSize}
		return response, nil
	})}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

type boundedBody struct {
	body   io.ReadCloser
	cancel func()
	left   int
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if b.left -= n; b.left < 0 {
		return n, fmt.Errorf("it is larger than %d MiB, which is the limit", maxFileSize>>20)
	}
	return n, err
}

func (b *boundedBody) Close() error {
	defer b.cancel()
	return b.body.Close()
}

// cached returns what get returns, and keeps it under key. It returns what it has kept instead
// when offline, or when the thing is fixed and so cannot have changed.
func (r *Renderer) cached(key, label string, fixed bool, get func() ([]byte, error)) ([]byte, error) {
	if r.Fetcher.CacheDir == "" {
		return nil, fmt.Errorf("cannot download %s: there is no cache directory", label)
	}
	file := filepath.Join(r.Fetcher.CacheDir, fetch.DownloadsDir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
	if fixed || r.Fetcher.Offline {
		if data, err := os.ReadFile(file); err == nil {
			_ = os.Chtimes(file, time.Now(), time.Now()) // At worst it is pruned early.
			return data, nil
		}
	}
	if r.Fetcher.Offline {
		return nil, notCached(label)
	}
	data, err := get()
	if err != nil {
		return nil, err
	}
	if err := store(file, data); err != nil {
		return nil, fmt.Errorf("writing to the cache: %w", err)
	}
	_ = os.WriteFile(file+fetch.LabelSuffix, []byte(label), 0o600) // only for a listing of the cache
	return data, nil
}

// store writes a file all at once, and removes its neighbours that have long been unused.
func store(file string, data []byte) error {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > keepUnused && !strings.HasSuffix(entry.Name(), fetch.LabelSuffix) {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // It is tried again next time.
			_ = os.Remove(filepath.Join(dir, entry.Name()+fetch.LabelSuffix))
		}
	}
	return atomicfile.Write(file, "tmp-", func(temporary *os.File) error {
		_, err := temporary.Write(data)
		return err
	})
}
