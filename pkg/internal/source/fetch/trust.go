package fetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
)

type trustKey struct{}

type trust struct {
	authorities string
	transport   http.RoundTripper
}

// Trusting returns a context whose fetches, however deeply nested, also trust these authorities, given as PEM.
func Trusting(ctx context.Context, authorities string) context.Context {
	if authorities == "" {
		return ctx
	}
	roots, err := x509.SystemCertPool()
	if err != nil { // a machine with none
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(authorities))
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return context.WithValue(ctx, trustKey{}, trust{authorities, transport})
}

func trustOf(ctx context.Context) trust {
	if t, ok := ctx.Value(trustKey{}).(trust); ok {
		return t
	}
	return trust{transport: http.DefaultTransport}
}

// Transport returns the one for a context's fetches. It takes its proxy from the environment.
func Transport(ctx context.Context) http.RoundTripper { return trustOf(ctx).transport }
