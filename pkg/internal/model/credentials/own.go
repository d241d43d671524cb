package credentials

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// UseCertificate replaces the generated certificate by the user's, and the CA by the root of its chain: one that
// is in the pair's file, among the extra authorities or known to this machine. An empty pair undoes that.
func (c *Credentials) UseCertificate(pair KeyPair, now time.Time) error {
	if len(pair.Cert) == 0 {
		if c.OwnCertificate {
			c.OwnCertificate, c.CACert, c.SpareCACert, c.Cert, c.Key = false, c.SpareCACert, nil, nil, nil
		}
		return nil
	}
	chain, err := ParseCertificates(pair.Cert)
	if err != nil {
		return err
	}
	if err := checkDates(chain[0], now); err != nil {
		return err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return fmt.Errorf("reading this machine's authorities: %w", err)
	}
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), CurrentTime: now}
	extra, _ := ParseCertificates([]byte(c.Network.ExtraCA)) // There may be none.
	for _, certificate := range append(extra, chain...) {
		// OpenSSL and Node.js trust a chain only when it ends in a certificate that signs itself.
		if string(certificate.RawIssuer) == string(certificate.RawSubject) {
			options.Roots.AddCert(certificate)
		} else {
			options.Intermediates.AddCert(certificate)
		}
	}
	verified, err := chain[0].Verify(options)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return fmt.Errorf("its chain, which ends at the issuer %q, leads to no known root: "+
			"add the missing certificates to the file, or give them with --extra-ca", chain[len(chain)-1].Issuer)
	} else if err != nil {
		return fmt.Errorf("a client would refuse it: %w", err)
	}
	path := verified[0]
	if !c.OwnCertificate {
		c.OwnCertificate, c.SpareCACert = true, c.CACert
	}
	c.Key = pair.Key
	// The ingress serves the chain without its root, unless that is all there is.
	if c.Cert, err = Bundle(path[:max(1, len(path)-1)]...); err == nil {
		c.CACert, err = Bundle(path[len(path)-1])
	}
	return err
}

func checkDates(leaf *x509.Certificate, now time.Time) error {
	if now.After(leaf.NotAfter) {
		return fmt.Errorf("it expired on %s", leaf.NotAfter.UTC().Format(time.DateOnly))
	} else if now.Before(leaf.NotBefore) {
		return fmt.Errorf("it is not valid until %s", leaf.NotBefore.UTC().Format(time.RFC3339))
	}
	return nil
}

// CheckCertificate returns why the user's own certificate, if there is one, cannot serve the platform's core.
func (c *Credentials) CheckCertificate(p settings.Platform, now time.Time) error {
	if !c.OwnCertificate {
		return nil
	}
	chain, err := ParseCertificates(c.Cert)
	if err != nil {
		return err
	}
	var missing []string
	for _, host := range Hosts(p) {
		names := []string{"argocd." + host, "gitea." + host}
		if p.PathRouting || net.ParseIP(host) != nil {
			names = []string{host}
		}
		for _, name := range names {
			if !c.Covers(name) {
				missing = append(missing, name)
			}
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("it does not cover %s (its names are %v)", strings.Join(missing, ", "), chain[0].DNSNames)
	}
	return checkDates(chain[0], now)
}

// Covers reports whether the certificate is valid for a host.
func (c *Credentials) Covers(host string) bool {
	chain, err := ParseCertificates(c.Cert)
	return err == nil && chain[0].VerifyHostname(host) == nil
}
