package credentials

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const (
	day         = 24 * time.Hour
	caLifetime  = 3650 * day
	lifetime    = 397 * day
	renewBefore = 30 * day
)

// Hosts returns the names by which a platform is reached, each once: its host, the
// ingress host and that of the external URL. The certificate covers these and their subdomains.
func Hosts(p settings.Platform) []string {
	names := []string{p.Host, p.IngressHost}
	if external, err := url.Parse(p.ExternalURL); err == nil {
		names = append(names, external.Hostname())
	}
	var hosts []string
	for _, name := range names {
		if name = strings.ToLower(name); name != "" && !slices.Contains(hosts, name) {
			hosts = append(hosts, name)
		}
	}
	return hosts
}

// ensureCertificate keeps the CA for as long as it can, since users add it to their trust stores.
func (c *Credentials) ensureCertificate(hosts []string, now time.Time) error {
	leaf := leafTemplate(hosts, now)
	current, err := tls.X509KeyPair(c.Cert, c.Key)
	if err == nil && sameNames(current.Leaf, leaf) && c.verifies(now) && c.verifies(now.Add(renewBefore)) {
		return nil
	}
	// The old CA may expire before a new certificate does, or its constraints may leave out a new host.
	if err := c.issue(leaf); err == nil && c.verifies(now) && c.verifies(leaf.NotAfter) {
		return nil
	}
	if c.CACert, c.CAKey, err = sign(caTemplate(leaf, now), nil); err != nil {
		return err
	}
	return c.issue(leaf)
}

func sameNames(a, b *x509.Certificate) bool {
	return slices.Equal(a.DNSNames, b.DNSNames) && slices.EqualFunc(a.IPAddresses, b.IPAddresses, net.IP.Equal)
}

// verifies reports whether a client that trusts the CA accepts the certificate at the given time.
func (c *Credentials) verifies(at time.Time) bool {
	pair, err := tls.X509KeyPair(c.Cert, c.Key)
	if err != nil {
		return false
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.CACert)
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: at})
	return err == nil
}

func (c *Credentials) issue(leaf *x509.Certificate) error {
	ca, err := tls.X509KeyPair(c.CACert, c.CAKey)
	if err != nil {
		return err
	}
	c.Cert, c.Key, err = sign(leaf, &ca)
	return err
}

func leafTemplate(hosts []string, now time.Time) *x509.Certificate {
	leaf := &x509.Certificate{
		Subject: pkix.Name{Organization: []string{"idpbuilder"}},
		// The clock of a container engine's virtual machine may lag.
		NotBefore:             now.Add(-day),
		NotAfter:              now.Add(lifetime - day).Truncate(time.Second),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	for _, host := range hosts {
		switch ip := net.ParseIP(host); {
		case ip != nil:
			leaf.IPAddresses = append(leaf.IPAddresses, ip)
		case strings.Contains(host, "."):
			leaf.DNSNames = append(leaf.DNSNames, host, "*."+host)
		default:
			// Most clients refuse a wildcard over a single label, such as *.localhost.
			leaf.DNSNames = append(leaf.DNSNames, host, "*."+host, "argocd."+host, "gitea."+host)
		}
	}
	return leaf
}

// caTemplate returns a CA that can vouch for the leaf's hosts, their subdomains and nothing else.
func caTemplate(leaf *x509.Certificate, now time.Time) *x509.Certificate {
	// Several clusters' CAs may be in one trust store, which tells them apart by name.
	subject := pkix.Name{Organization: []string{"idpbuilder"}, CommonName: "idpbuilder CA " + rand.Text()[:8]}
	ca := &x509.Certificate{
		Subject:                     subject,
		NotBefore:                   leaf.NotBefore,
		NotAfter:                    now.Add(caLifetime),
		KeyUsage:                    x509.KeyUsageCertSign,
		ExtKeyUsage:                 leaf.ExtKeyUsage,
		BasicConstraintsValid:       true,
		IsCA:                        true,
		MaxPathLenZero:              true,
		PermittedDNSDomainsCritical: true,
	}
	for _, name := range leaf.DNSNames {
		if domain, ok := strings.CutPrefix(name, "*."); ok {
			ca.PermittedDNSDomains = append(ca.PermittedDNSDomains, domain)
		}
	}
	for _, ip := range leaf.IPAddresses {
		if short := ip.To4(); short != nil {
			ip = short
		}
		ca.PermittedIPRanges = append(ca.PermittedIPRanges, &net.IPNet{IP: ip, Mask: net.CIDRMask(8*len(ip), 8*len(ip))})
	}
	// A type of name with no constraint would be allowed in full.
	if len(ca.PermittedDNSDomains) == 0 {
		ca.PermittedDNSDomains = []string{"invalid"}
	}
	if len(ca.PermittedIPRanges) == 0 {
		ca.ExcludedIPRanges = []*net.IPNet{
			{IP: net.IPv4zero.To4(), Mask: net.CIDRMask(0, 32)},
			{IP: net.IPv6zero, Mask: net.CIDRMask(0, 128)},
		}
	}
	return ca
}

// sign makes a key and its certificate. With no issuer, the certificate signs itself.
func sign(template *x509.Certificate, issuer *tls.Certificate) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = encodeKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), keyPEM, err
}

func encodeKey(key any) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), nil
}
