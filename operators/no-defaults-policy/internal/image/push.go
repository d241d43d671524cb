package image

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Registry is where images go, under the user's name.
type Registry struct {
	Host, Username, Password string
	// CA is a PEM certificate to trust beside the system's, which serve an external URL.
	CA []byte
}

// Push stores an image as REPOSITORY:latest, and returns its digest.
func (r Registry) Push(ctx context.Context, repository string, image v1.Image) (v1.Hash, error) {
	tag, err := name.NewTag(r.Host + "/" + strings.ToLower(r.Username) + "/" + repository + ":latest")
	if err != nil {
		return v1.Hash{}, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return v1.Hash{}, err
	}
	if !roots.AppendCertsFromPEM(r.CA) {
		return v1.Hash{}, errors.New("the platform's CA is not a PEM certificate")
	}
	transport := tlsOnly{&http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	login := &authn.Basic{Username: r.Username, Password: r.Password}
	options := []remote.Option{remote.WithContext(ctx), remote.WithTransport(transport), remote.WithAuth(login)}
	if err := remote.Write(tag, image, options...); err != nil {
		return v1.Hash{}, fmt.Errorf("pushing %s: %w", tag, err)
	}
	return image.Digest()
}

// tlsOnly stops the library from falling back to plain HTTP, as it does for local addresses.
type tlsOnly struct{ next http.RoundTripper }

func (t tlsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, errors.New("plain HTTP is not used")
	}
	return t.next.RoundTrip(request)
}
