package credentials

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/crypto/ssh"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

func start() time.Time { return time.Date(2030, 1, 2, 3, 4, 5, 6, time.UTC) }

func ensure(t *testing.T, old Credentials, p settings.Platform, now time.Time) Credentials {
	t.Helper()
	c, err := Ensure(old, p, now)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func verify(c Credentials, host string, now time.Time) error {
	pair, err := tls.X509KeyPair(c.Cert, c.Key)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(c.CACert)
	_, err = pair.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots, CurrentTime: now})
	return err
}

func TestStoredCredentialsAreKept(t *testing.T) {
	first := ensure(t, Credentials{}, settings.Default(), start())
	stored, err := json.Marshal(first)
	if err != nil {
		t.Fatal(err)
	}
	var read Credentials
	var keys map[string]string
	for _, into := range []any{&read, &keys} {
		if err := json.Unmarshal(stored, into); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(first, ensure(t, read, settings.Default(), start().Add(300*day))); diff != "" {
		t.Error(diff)
	}
	// An earlier release's Gitea has made a key of its own.
	if read.GiteaSigningKey = nil; ensure(t, read, settings.Default(), start()).GiteaSigningKey != nil {
		t.Error("a running platform gets another signing key")
	}
	want := strings.Fields(`argocdPassword argocdPasswordHash argocdPasswordTime argocdServerKey caCert caKey cert
		giteaInternalToken giteaLFSSecret giteaOAuthSecret giteaPassword giteaSSHHostKey giteaSecretKey
		giteaSigningKey key redisPassword`)
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(keys))); diff != "" {
		t.Errorf("the stored format changed: %s", diff)
	}
	if values := slices.Compact(slices.Sorted(maps.Values(keys))); len(values) != len(keys) || values[0] == "" {
		t.Error("a value is empty, or used twice")
	}
	if _, err := ssh.ParsePrivateKey(first.GiteaSSHHostKey); err != nil {
		t.Error(err)
	}
}

func TestDevPasswordComesAndGoes(t *testing.T) {
	p := settings.Default()
	var c Credentials
	for _, dev := range []bool{false, true, false} {
		p.DevPassword = dev
		c = ensure(t, c, p, start())
		want := map[bool]string{true: `^developer$`, false: `^[A-Z2-7]{26,}$`}[dev]
		if match := regexp.MustCompile(want).MatchString; !match(c.ArgoCDPassword) || !match(c.GiteaPassword) {
			t.Errorf("got %q and %q, want %s", c.ArgoCDPassword, c.GiteaPassword, want)
		}
		if err := bcrypt.CompareHashAndPassword([]byte(c.ArgoCDPasswordHash), []byte(c.ArgoCDPassword)); err != nil {
			t.Error(err)
		}
	}
}

func TestRenewal(t *testing.T) {
	both := settings.Platform{Host: "a.test", IngressHost: "b.test"}
	first := ensure(t, Credentials{}, both, start())
	for name, test := range map[string]struct {
		p     settings.Platform
		after time.Duration
		newCA bool
	}{
		"near its end":    {both, 370 * day, false},
		"expired":         {both, 500 * day, false},
		"near the CA end": {both, 3500 * day, true},
		"one host fewer":  {settings.Platform{Host: "a.test"}, 0, false},
		"another host":    {settings.Platform{Host: "c.test"}, 0, true},
	} {
		t.Run(name, func(t *testing.T) {
			now := start().Add(test.after)
			c := ensure(t, first, test.p, now)
			newCA := !bytes.Equal(c.CACert, first.CACert)
			if bytes.Equal(c.Cert, first.Cert) || newCA != test.newCA || c.GiteaPassword != first.GiteaPassword {
				t.Errorf("want a new certificate, the same passwords, and a new CA: %v", test.newCA)
			}
			if err := verify(c, "gitea."+test.p.Host, now.Add(300*day)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestTheCAVouchesOnlyForThePlatform(t *testing.T) {
	for _, test := range []struct {
		p     settings.Platform
		hosts []string
	}{
		{
			settings.Platform{Host: "a.test", IngressHost: "localhost", ExternalURL: "https://c.test:1"},
			[]string{"a.test", "x.a.test", "localhost", "gitea.localhost", "x.c.test"},
		},
		{settings.Platform{Host: "192.0.2.1"}, []string{"192.0.2.1"}},
	} {
		c := ensure(t, Credentials{}, test.p, start())
		for _, host := range test.hosts {
			if err := verify(c, host, start()); err != nil {
				t.Errorf("%s: %v", host, err)
			}
		}
		for _, host := range []string{"example.com", "nota.test", "192.0.2.2", "2001:db8::1"} {
			if err := c.issue(leafTemplate([]string{host}, start())); err != nil {
				t.Fatal(err)
			}
			if verify(c, host, start()) == nil {
				t.Errorf("the CA of %s vouches for %s", test.p.Host, host)
			}
		}
	}
}
