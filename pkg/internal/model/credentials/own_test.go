package credentials

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

// made returns a certificate, valid for an hour around now, that is an authority if it has no hosts.
func made(t *testing.T, name string, issuer *KeyPair, hosts ...string) KeyPair {
	t.Helper()
	var signer *tls.Certificate
	if issuer != nil {
		pair, err := tls.X509KeyPair(issuer.Cert, issuer.Key)
		if signer = &pair; err != nil {
			t.Fatal(err)
		}
	}
	cert, key, err := sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		DNSNames:              hosts,
		IsCA:                  hosts == nil,
		BasicConstraintsValid: true,
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(time.Hour),
	}, signer)
	if err != nil {
		t.Fatal(err)
	}
	return KeyPair{cert, key}
}

func TestOwnCertificate(t *testing.T) {
	p, wildcard := settings.Default(), "*."+settings.Default().Host
	root := made(t, "root", nil)
	middle := made(t, "middle", &root)
	leaf := made(t, "leaf", &middle, wildcard)
	alone, narrow := made(t, "alone", nil, wildcard), made(t, "narrow", nil, "argocd."+p.Host)
	chain, _ := ParseCertificates(leaf.Cert)
	windows := func(text []byte) []byte {
		return append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...)
	}
	served := slices.Concat(leaf.Cert, middle.Cert)
	for name, test := range map[string]struct {
		cert, key, extra, wantCert, wantCA []byte
		later                              time.Duration
		fault                              string
	}{
		"whole chain": {
			cert: slices.Concat(leaf.Cert, root.Cert, middle.Cert), key: leaf.Key,
			wantCert: served, wantCA: root.Cert,
		},
		"from Windows": {
			cert: windows(slices.Concat(served, leaf.Key)), key: windows(slices.Concat(served, leaf.Key)),
			extra: root.Cert, wantCert: served, wantCA: root.Cert,
		},
		"DER": {
			cert: chain[0].Raw, key: leaf.Key,
			extra: slices.Concat(root.Cert, middle.Cert), wantCert: served, wantCA: root.Cert,
		},
		"self-signed": {cert: alone.Cert, key: alone.Key, wantCert: alone.Cert, wantCA: alone.Cert},
		"no root":     {cert: served, key: leaf.Key, fault: `issuer "CN=root", leads to no known root`},
		"other key":   {cert: alone.Cert, key: leaf.Key, fault: "is not the PEM key"},
		"encrypted":   {cert: alone.Cert, key: []byte("-----BEGIN ENCRYPTED PRIVATE KEY-----"), fault: "is encrypted"},
		"cut short":   {cert: served[:len(served)-40], key: leaf.Key, fault: "cut short"},
		"swapped":     {cert: leaf.Key, key: leaf.Cert, fault: "holds no certificate"},
		"expired":     {cert: alone.Cert, key: alone.Key, later: 2 * time.Hour, fault: "expired on"},
		"early":       {cert: alone.Cert, key: alone.Key, later: -2 * time.Hour, fault: "not valid until"},
		"too narrow":  {cert: narrow.Cert, key: narrow.Key, fault: "does not cover gitea." + p.Host + " ("},
	} {
		t.Run(name, func(t *testing.T) {
			now := time.Now().Add(test.later)
			c := Credentials{Network: settings.Network{ExtraCA: string(test.extra)}}
			var pair KeyPair
			chain, err := ParseCertificates(test.cert)
			if err == nil {
				pair, err = NewKeyPair(chain, test.key)
			}
			if err == nil {
				err = errors.Join(c.UseCertificate(pair, now), c.CheckCertificate(p, now))
			}
			if (err != nil) != (test.fault != "") || err != nil && !strings.Contains(err.Error(), test.fault) {
				t.Fatalf("got %v", err)
			}
			if err == nil && (!bytes.Equal(c.Cert, test.wantCert) || !bytes.Equal(c.CACert, test.wantCA)) {
				t.Errorf("serves\n%s\nand trusts\n%s", c.Cert, c.CACert)
			}
		})
	}
}

func TestOwnCertificateStaysUntilItIsDropped(t *testing.T) {
	p, now := settings.Default(), time.Now()
	own := made(t, "own", nil, "*."+p.Host)
	first, err := Ensure(Credentials{}, p, now)
	c := first
	err = errors.Join(err, c.UseCertificate(own, now), c.UseCertificate(own, now))
	c, again := Ensure(c, p, now)
	if err := errors.Join(err, again); err != nil || !bytes.Equal(c.Cert, own.Cert) {
		t.Fatalf("the certificate was replaced: %v", err)
	}
	err = c.UseCertificate(KeyPair{}, now)
	c, again = Ensure(c, p, now)
	if err := errors.Join(err, again); err != nil || !bytes.Equal(c.CACert, first.CACert) || !c.verifies(now) {
		t.Errorf("the generated authority is not back: %v", err)
	}
}
