package workflow

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/links"
)

// probe waits until Argo CD and Gitea answer through the ingress, with TLS verified. It only
// warns, because a kind configuration or an override may put them elsewhere on purpose.
func probe(
	ctx context.Context, cluster target.Target, status target.Status, change target.Change, reporter progress.Reporter,
) {
	patience := 15 * time.Second
	if len(status.Restarts) > 0 { // The ingress may have started before it could reach the API server.
		patience = time.Minute
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var address string
	if local, ok := cluster.(target.Local); ok {
		address = local.IngressAddress(change.After)
	} else { // We know of no published port.
		tunnel, err := links.OpenTunnel(ctx, status.Client, change.After.Platform.Protocol)
		if err != nil {
			reporter.Warn(fmt.Sprintf("the ingress cannot be reached: %v", err))
			return
		}
		defer tunnel.Close()
		address = tunnel.Address
	}
	// A proxy in front is the user's to set up, and may not be there yet.
	direct := change.After.Platform
	direct.ExternalURL = ""
	transport := links.Transport(address, change.Credentials.CACert)
	for _, page := range []string{direct.URL(core.ArgoCD) + "/api/version", direct.URL(core.Gitea) + "/api/healthz"} {
		err := kube.Retry(ctx, func(error) bool { return true }, func() error {
			code, err := links.Get(ctx, transport, page)
			if code >= http.StatusBadRequest {
				return fmt.Errorf("%d %s", code, http.StatusText(code))
			}
			return err
		})
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			reporter.Warn(fmt.Sprintf("%s does not answer on %s: %v", page, address, err))
		}
	}
	if host, resolves := resolve(ctx, direct); !resolves && change.After.Platform.ExternalURL == "" {
		reporter.Warn(host + " does not resolve on this machine (some resolvers drop names that lead to 127.0.0.1): " +
			"add the platform's names to your hosts file, or choose another --host")
	}
}

// resolve looks up Argo CD's host. A resolver that is slow or broken gets the benefit of the doubt.
func resolve(ctx context.Context, p settings.Platform) (host string, resolves bool) {
	page, _ := url.Parse(p.URL(core.ArgoCD)) // Its parts have been checked.
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err := net.DefaultResolver.LookupHost(ctx, page.Hostname())
	dns, failed := errors.AsType[*net.DNSError](err)
	return page.Hostname(), !failed || !dns.IsNotFound
}
