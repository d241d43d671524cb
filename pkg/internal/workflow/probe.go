package workflow

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

// probe waits until Argo CD and Gitea answer through the published port, with TLS verified. It only
// warns, because a kind configuration or an override may put them elsewhere on purpose.
func (b *builder) probe(ctx context.Context) {
	patience := 15 * time.Second
	if len(b.restarts) > 0 { // the ingress may have started before it could reach the API server
		patience = time.Minute
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	local := b.desired.Platform
	local.ExternalURL = ""
	address, err := b.ingressAddress(ctx)
	if err != nil {
		b.Reporter.Warn(fmt.Sprintf("the ingress cannot be reached: %v", err))
		return
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(b.state.Credentials.CACert)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, network, address)
		}}
	for _, page := range []string{local.URL(core.ArgoCD) + "/api/version", local.URL(core.Gitea) + "/api/healthz"} {
		if err := kube.Retry(ctx, func(error) bool { return true }, func() error { return get(ctx, transport, page) }); err != nil {
			b.Reporter.Warn(fmt.Sprintf("%s does not answer on %s: %v", page, address, err))
		}
	}
	page, _ := url.Parse(local.URL(core.ArgoCD)) // its parts have been checked
	ctx, cancel = context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err = net.DefaultResolver.LookupHost(ctx, page.Hostname())
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound && b.desired.Platform.ExternalURL == "" {
		b.Reporter.Warn(page.Hostname() + " does not resolve on this machine (some resolvers drop names that lead to 127.0.0.1): " +
			"add the platform's names to your hosts file, or choose another --host")
	}
}

// ingressAddress returns the published port, or a forwarded one where we do not know of any.
func (b *builder) ingressAddress(ctx context.Context) (string, error) {
	p, address := b.desired.Platform, b.desired.Node.ListenAddress
	if b.Context != "" {
		return b.client.Forward(ctx, core.NamespaceOf(core.Ingress), core.IngressService, map[string]int{"http": 8000, "https": 8443}[p.Protocol])
	}
	if net.ParseIP(address).IsUnspecified() {
		address = "127.0.0.1"
	}
	return net.JoinHostPort(address, strconv.Itoa(p.Port)), nil
}

func get(ctx context.Context, transport http.RoundTripper, page string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page, nil)
	if err != nil {
		return err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	if err = response.Body.Close(); response.StatusCode >= http.StatusBadRequest {
		return errors.New(response.Status)
	}
	return err
}
