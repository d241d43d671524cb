package credentials

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// maxCertificates is the most PEM that still fits, with all else, in the objects that carry it.
const maxCertificates = 256 << 10

// ParseCertificates reads a file of certificates, in PEM or DER, and passes over anything else that PEM holds.
func ParseCertificates(data []byte) ([]*x509.Certificate, error) {
	if len(data) > 2*maxCertificates {
		return nil, errTooMany
	}
	certificates, _ := x509.ParseCertificates(data)
	text := yamldoc.Text(data)
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, fmt.Errorf("certificate %d cannot be read: %w", len(certificates)+1, err)
		}
		certificates = append(certificates, certificate)
	}
	if len(certificates) < bytes.Count(text, []byte("-----BEGIN CERTIFICATE-----")) {
		return nil, errors.New("has a certificate that is damaged or cut short")
	} else if len(certificates) == 0 {
		return nil, errors.New("holds no certificate, in PEM or DER")
	}
	return certificates, nil
}

var errTooMany = errors.New("more than 256 KiB of certificates, which is the limit: give only your own")

// Bundle returns certificates as PEM, each once.
func Bundle(certificates ...*x509.Certificate) ([]byte, error) {
	var text []byte
	for i, certificate := range certificates {
		if slices.IndexFunc(certificates, certificate.Equal) == i {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
		}
	}
	if len(text) > maxCertificates {
		return nil, errTooMany
	}
	return text, nil
}

// KeyPair is the user's own certificate, followed by its chain, and its key. Both are PEM.
type KeyPair struct{ Cert, Key []byte }

// NewKeyPair makes a pair of a chain and the content of its key's file.
func NewKeyPair(chain []*x509.Certificate, keyFile []byte) (KeyPair, error) {
	cert, err := Bundle(chain...)
	if err != nil {
		return KeyPair{}, err
	}
	if keyFile = yamldoc.Text(keyFile); bytes.Contains(keyFile, []byte("ENCRYPTED")) {
		return KeyPair{}, errors.New("is encrypted: save it without its passphrase, with `openssl pkey -in OLD -out NEW`")
	}
	pair, err := tls.X509KeyPair(cert, keyFile)
	if err != nil {
		return KeyPair{}, fmt.Errorf("is not the PEM key of the first certificate in --tls-cert (%w)", err)
	}
	key, err := encodeKey(pair.PrivateKey)
	return KeyPair{cert, key}, err
}
