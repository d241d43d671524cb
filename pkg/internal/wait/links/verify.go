package links

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// ErrNotTried is matched by the error for a link of which nothing can be said.
var ErrNotTried = errors.New("not tried")

// Verifier tests links. It asks more than Check does: the page must be there, and its service must not fail.
type Verifier struct {
	Client   *kube.Client
	Cluster  *observe.Observer
	Platform settings.Platform
	// CA signs the ingress's certificate.
	CA []byte
	// Patience is how long a page may take to come right.
	Patience time.Duration
}

// Verify returns nil if a link gives a page or a redirect, or asks for a login.
func (v Verifier) Verify(ctx context.Context, link string) error {
	page := inside(v.Platform, link)
	if page == nil {
		return fmt.Errorf("%w: %s is outside the platform", ErrNotTried, link)
	}
	for deadline := time.Now().Add(v.Patience); ; {
		final, err := v.ask(ctx, page)
		if err == nil {
			return nil
		} else if final || time.Now().After(deadline) {
			return fmt.Errorf("%s %w", link, err)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(time.Second, v.Patience)): // What the ingress has taken in cannot be watched.
		}
	}
}

// ask opens a tunnel of its own, since one ends at its first fault. final says that asking again cannot help.
func (v Verifier) ask(ctx context.Context, page *url.URL) (final bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 10*patience)
	defer cancel()
	tunnel, err := OpenTunnel(ctx, v.Client, v.Platform.Protocol)
	if err != nil {
		return false, fmt.Errorf("is out of reach, as the ingress is: %w", err)
	}
	defer tunnel.Close()
	code, err := Get(ctx, Transport(tunnel.Address, v.CA), page.String())
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return true, fmt.Errorf("has a certificate that the platform's authority does not vouch for: %w", ErrNotTried)
	} else if err != nil {
		return false, fmt.Errorf("does not answer: %w", err)
	}
	if code < http.StatusBadRequest || code == http.StatusUnauthorized || code == http.StatusForbidden {
		return true, nil
	}
	status := fmt.Sprintf("answers %d %s", code, http.StatusText(code))
	cause, certain := causeOf(ctx, v.Client, v.Cluster, page)
	if certain || code >= http.StatusBadGateway || cause == noRoute {
		status += ": " + cause
	}
	return certain, errors.New(status)
}
