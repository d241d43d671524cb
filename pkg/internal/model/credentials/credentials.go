// Package credentials makes a platform's passwords, keys and certificate, once.
package credentials

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const devPassword = "developer"

// Credentials holds all that is random in the core's manifests. Its JSON form is stored in the cluster.
type Credentials struct {
	ArgoCDPassword string `json:"argocdPassword"`
	// ArgoCDPasswordHash is the password's bcrypt hash.
	ArgoCDPasswordHash string `json:"argocdPasswordHash"`
	// ArgoCDPasswordTime is when the password was set, in RFC 3339. Argo CD refuses older sessions.
	ArgoCDPasswordTime string `json:"argocdPasswordTime"`
	ArgoCDServerKey    string `json:"argocdServerKey"`
	RedisPassword      string `json:"redisPassword"`

	GiteaPassword      string `json:"giteaPassword"`
	GiteaSecretKey     string `json:"giteaSecretKey"`
	GiteaInternalToken string `json:"giteaInternalToken"`
	GiteaOAuthSecret   string `json:"giteaOAuthSecret"`
	GiteaLFSSecret     string `json:"giteaLFSSecret"`

	// The rest is PEM.
	GiteaSSHHostKey []byte `json:"giteaSSHHostKey"`
	CACert          []byte `json:"caCert"`
	CAKey           []byte `json:"caKey"`
	Cert            []byte `json:"cert"`
	Key             []byte `json:"key"`

	// GiteaSigningKey signs Gitea's ID tokens. A cluster from an earlier release has none, and keeps Gitea's own.
	GiteaSigningKey []byte `json:"giteaSigningKey,omitempty"`
	// OwnCertificate says that Cert and Key are the user's, and CACert their root. CAKey then belongs to SpareCACert.
	OwnCertificate bool   `json:"ownCertificate,omitempty"`
	SpareCACert    []byte `json:"spareCACert,omitempty"`

	// Network is not random, but it is as secret.
	Network settings.Network `json:"network,omitzero"`
}

// Ensure fills in what old lacks and keeps the rest. It renews a generated certificate when the
// platform's hosts have changed or fewer than 30 days of it are left.
func Ensure(old Credentials, p settings.Platform, now time.Time) (Credentials, error) {
	c := old
	for _, password := range []*string{&c.ArgoCDPassword, &c.GiteaPassword} {
		if p.DevPassword {
			*password = devPassword
		} else if *password == "" || *password == devPassword {
			*password = Password()
		}
	}
	for _, secret := range c.secrets() {
		if *secret == "" {
			*secret = randomKey()
		}
	}
	// bcrypt's salt is random, so hashing again would change Argo CD's Secret on every run.
	if c.ArgoCDPassword != old.ArgoCDPassword || c.ArgoCDPasswordHash == "" || c.ArgoCDPasswordTime == "" {
		hash, err := bcrypt.GenerateFromPassword([]byte(c.ArgoCDPassword), bcrypt.DefaultCost)
		if err != nil {
			return Credentials{}, fmt.Errorf("hashing Argo CD's password: %w", err)
		}
		c.ArgoCDPasswordHash, c.ArgoCDPasswordTime = string(hash), now.UTC().Format(time.RFC3339)
	}
	if len(c.GiteaSSHHostKey) == 0 {
		_, key, err := ed25519.GenerateKey(nil)
		if err == nil {
			c.GiteaSSHHostKey, err = encodeKey(key)
		}
		if err != nil {
			return Credentials{}, fmt.Errorf("making Gitea's SSH host key: %w", err)
		}
	}
	// Gitea would look for one of 4,096 bits, which takes seconds in which all else waits.
	if old.GiteaSecretKey == "" {
		key, err := rsa.GenerateKey(rand.Reader, 2048)
		if err == nil {
			c.GiteaSigningKey, err = encodeKey(key)
		}
		if err != nil {
			return Credentials{}, fmt.Errorf("making Gitea's signing key: %w", err)
		}
	}
	if c.OwnCertificate {
		return c, nil
	}
	if err := c.ensureCertificate(Hosts(p), now); err != nil {
		return Credentials{}, fmt.Errorf("making the certificate for %s: %w", p.Host, err)
	}
	return c, nil
}

// secrets returns the fields that only programs read.
func (c *Credentials) secrets() []*string {
	return []*string{
		&c.ArgoCDServerKey, &c.RedisPassword,
		&c.GiteaSecretKey, &c.GiteaInternalToken, &c.GiteaOAuthSecret, &c.GiteaLFSSecret,
	}
}

// Password returns a random password of letters and digits.
func Password() string { return rand.Text() }

// randomKey returns 32 random bytes in the encoding that Gitea requires of its JWT secrets.
func randomKey() string {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // It never fails.
	return base64.RawURLEncoding.EncodeToString(key)
}

// Placeholder returns fixed, fake values, for planning a platform that will not be applied.
func Placeholder() Credentials {
	const fake = "placeholder"
	block := func(kind string) []byte {
		return []byte("-----BEGIN " + kind + "-----\n" + fake + "=\n-----END " + kind + "-----\n")
	}
	c := Credentials{
		ArgoCDPassword: fake, ArgoCDPasswordHash: fake, ArgoCDPasswordTime: "1970-01-01T00:00:00Z", GiteaPassword: fake,
		CACert: block("CERTIFICATE"), Cert: block("CERTIFICATE"),
		CAKey: block("PLACEHOLDER"), Key: block("PLACEHOLDER"), GiteaSSHHostKey: block("PLACEHOLDER"),
	}
	for _, secret := range c.secrets() {
		*secret = fake
	}
	return c
}
