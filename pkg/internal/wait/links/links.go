// Package links tries the packages' links through the ingress. An Application can be healthy while its page is not.
package links

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// patience is how long the ingress may take to learn of a pod that has just become ready.
const patience = 3 * time.Second

// Check returns a warning, with its cause, for each link to the platform that the ingress cannot serve.
// It goes through the API server, so it needs neither DNS nor a published port. ca signs the ingress's certificate.
func Check(
	ctx context.Context, client *kube.Client, cluster *observe.Observer, p settings.Platform, ca []byte, links []string,
) []string {
	links = slices.DeleteFunc(slices.Clone(links), func(link string) bool { return inside(p, link) == nil })
	if len(links) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*patience)
	defer cancel()
	tunnel, err := OpenTunnel(ctx, client, p.Protocol)
	if err != nil {
		return []string{fmt.Sprintf("the packages' links were not tried, because the ingress cannot be reached: %v", err)}
	}
	defer tunnel.Close()
	transport := Transport(tunnel.Address, ca)
	warnings := make([]string, len(links))
	var group sync.WaitGroup
	for i, link := range links {
		group.Go(func() {
			if fault := try(ctx, client, cluster, transport, inside(p, link)); fault != "" {
				warnings[i] = link + " " + fault
			}
		})
	}
	group.Wait()
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}

// OpenTunnel forwards a loopback port to the ingress.
func OpenTunnel(ctx context.Context, client *kube.Client, protocol string) (*kube.Tunnel, error) {
	return client.OpenTunnel(ctx, core.NamespaceOf(core.Ingress), core.IngressService, core.IngressPodPort(protocol))
}

// inside returns a link as the ingress is asked for it, behind any proxy. It is nil if the link leads elsewhere.
func inside(p settings.Platform, link string) *url.URL {
	page, err := url.Parse(link)
	if err != nil || page.Scheme != "http" && page.Scheme != "https" {
		return nil
	}
	public := p.Host
	if external, err := url.Parse(p.ExternalURL); err == nil && external.Host != "" {
		public = external.Hostname()
	}
	prefix, ours := strings.CutSuffix(page.Hostname(), public)
	if !ours || prefix != "" && !strings.HasSuffix(prefix, ".") {
		return nil
	}
	page.Scheme, page.Host = p.Protocol, net.JoinHostPort(prefix+p.IngressName(), strconv.Itoa(p.Port))
	return page
}

// try returns what is wrong with a page, or nothing. Any answer of the service's own will do, an error too.
func try(
	ctx context.Context, client *kube.Client, cluster *observe.Observer, transport http.RoundTripper, page *url.URL,
) string {
	for deadline := time.Now().Add(patience); ; time.Sleep(200 * time.Millisecond) {
		code, err := Get(ctx, transport, page.String())
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); err != nil && !untrusted {
			return fmt.Sprintf("does not answer: %v", err)
		}
		gateway := code == http.StatusBadGateway || code == http.StatusServiceUnavailable || code == http.StatusGatewayTimeout
		// A page may have a certificate of its own. And for some faults of a backend, the ingress has no route at all.
		if err != nil || !gateway && code != http.StatusNotFound {
			return ""
		}
		cause, certain := causeOf(ctx, client, cluster, page)
		if certain || gateway && time.Now().After(deadline) {
			return fmt.Sprintf("answers %d %s: %s", code, http.StatusText(code), cause)
		} else if !gateway {
			return ""
		}
	}
}

// Transport sends every request to one address, and trusts only the given authority.
func Transport(address string, ca []byte) http.RoundTripper {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	return &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return (&net.Dialer{}).DialContext(ctx, network, address)
		}}
}

// Get returns the status of a page, and follows no redirect.
func Get(ctx context.Context, transport http.RoundTripper, page string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, page, nil)
	if err != nil {
		return 0, err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
