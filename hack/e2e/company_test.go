//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/idpbuilder/idpbuilder/hack/gitserver"
)

const proxyPassword = "pa$$w0rd-of-proxy"

// company is a network with an authority of its own, whose hosts below company.test only its proxy can reach.
// They are git, charts (with the chart note) and mirror (with the Crossplane package quay/company/tools:v1.0.0).
type company struct {
	// dir holds ca.pem, and the platform's tls.crt and tls.key.
	dir, proxy string
	git        *gitserver.Server
	mutex      sync.Mutex
	asked      []string
}

func newCompany(t *testing.T) *company {
	t.Helper()
	ca, caPEM, _ := certify(t, nil)
	_, cert, key := certify(t, &ca, "*.cnoe.localtest.me")
	inner, _, _ := certify(t, &ca, "*.company.test")
	co := &company{
		dir: write(t, t.TempDir(), "-- ca.pem --\n"+caPEM+"-- tls.crt --\n"+cert+"-- tls.key --\n"+key),
		git: gitserver.New(t, gitserver.Options{}),
	}

	hosts := http.NewServeMux()
	serve := func(pattern, mediaType string, content []byte) {
		hosts.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			w.Header().Set("Docker-Content-Digest", digestOf(content))
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
		})
	}
	hosts.Handle("git.company.test/",
		httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(co.git.HTTP, "http://")}))
	_, chart := tarball(t,
		"note/Chart.yaml", "{apiVersion: v2, name: note, version: 1.0.0}",
		"note/templates/note.yaml", configMap("note", "from the chart"))
	serve("charts.company.test/note.tgz", "application/gzip", chart)
	serve("charts.company.test/index.yaml", "text/yaml",
		[]byte("apiVersion: v1\nentries: {note: [{apiVersion: v2, name: note, version: 1.0.0, urls: [note.tgz]}]}"))

	const repository, oci = "mirror.company.test/v2/quay/company/tools", "application/vnd.oci.image."
	blob := func(mediaType string, content []byte) string {
		serve(repository+"/blobs/"+digestOf(content), mediaType, content)
		return fmt.Sprintf(`{"mediaType": %q, "digest": %q, "size": %d}`, mediaType, digestOf(content), len(content))
	}
	plain, layer := tarball(t, "package.yaml",
		"apiVersion: meta.pkg.crossplane.io/v1\nkind: Configuration\nmetadata: {name: tools}\n")
	config := fmt.Appendf(nil, `{"os": "linux", "architecture": %q, "rootfs": {"type": "layers", "diff_ids": [%q]}}`,
		runtime.GOARCH, digestOf(plain))
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`,
		oci+"manifest.v1+json", blob(oci+"config.v1+json", config), blob(oci+"layer.v1.tar+gzip", layer))
	serve(repository+"/manifests/v1.0.0", oci+"manifest.v1+json", manifest)
	serve(repository+"/manifests/"+digestOf(manifest), oci+"manifest.v1+json", manifest)
	serve("mirror.company.test/v2/{$}", "application/json", []byte("{}"))

	server := httptest.NewUnstartedServer(hosts)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{inner}}
	server.StartTLS()
	t.Cleanup(server.Close)

	network := run(t, exec.Command(engine(), "network", "inspect", "kind")).ok(t).stdout
	gateway := regexp.MustCompile(`(?i)"gateway": *"([\d.]+)"`).FindStringSubmatch(network)
	if gateway == nil {
		t.Fatalf("no gateway in %s", network)
	}
	listener, err := net.Listen("tcp", gateway[1]+":0")
	if err != nil {
		t.Skipf("the engine runs in a virtual machine, whose network cannot be served from here: %v", err)
	}
	proxy := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		co.tunnel(w, r, server.Listener.Addr().String())
	})}
	go func() { _ = proxy.Serve(listener) }()
	t.Cleanup(func() { _ = proxy.Close() })
	co.proxy = "http://me:" + proxyPassword + "@" + listener.Addr().String()
	return co
}

// tunnel leads to the company's server, or to the few public hosts that the test's packages come from.
func (co *company) tunnel(w http.ResponseWriter, r *http.Request, server string) {
	co.mutex.Lock()
	co.asked = append(co.asked, r.Host)
	co.mutex.Unlock()
	if r.Header.Get("Proxy-Authorization") != basic("me", proxyPassword) {
		w.Header().Set("Proxy-Authenticate", `Basic realm="company"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	if r.Method != http.MethodConnect || !outside(r.Host) {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	if !strings.HasSuffix(r.Host, ".company.test:443") {
		server = r.Host
	}
	far, err := net.DialTimeout("tcp", server, 10*time.Second)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer func() { _ = far.Close() }()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
	_, _ = io.Copy(far, near)
}

func outside(host string) bool {
	return regexp.MustCompile(`\.(company\.test|io|com|net):443$`).MatchString(host)
}

// requests returns the hosts that the proxy has been asked for since the last call.
func (co *company) requests() []string {
	co.mutex.Lock()
	defer co.mutex.Unlock()
	asked := co.asked
	co.asked = nil
	return asked
}

func digestOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// tarball takes pairs of a name and a content.
func tarball(t *testing.T, files ...string) (plain, compressed []byte) {
	t.Helper()
	var raw, small bytes.Buffer
	zip := gzip.NewWriter(&small)
	archive := tar.NewWriter(io.MultiWriter(&raw, zip))
	for i := 0; i < len(files); i += 2 {
		err := archive.WriteHeader(&tar.Header{Name: files[i], Mode: 0o644, Size: int64(len(files[i+1]))})
		if _, failed := io.WriteString(archive, files[i+1]); errors.Join(err, failed) != nil {
			t.Fatal(err, failed)
		}
	}
	if err := errors.Join(archive.Close(), zip.Close()); err != nil {
		t.Fatal(err)
	}
	return raw.Bytes(), small.Bytes()
}

// certify makes a certificate for some hosts or, with no issuer, an authority.
func certify(t *testing.T, issuer *tls.Certificate, hosts ...string) (pair tls.Certificate, certPEM, keyPEM string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: fmt.Sprint("company", hosts)}, DNSNames: hosts,
		IsCA: issuer == nil, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour)}
	if issuer == nil {
		template.KeyUsage, issuer = x509.KeyUsageCertSign, &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	keyDER, keyErr := x509.MarshalECPrivateKey(key)
	certPEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	keyPEM = string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}))
	pair, pairErr := tls.X509KeyPair([]byte(certPEM), []byte(keyPEM))
	if err := errors.Join(err, keyErr, pairErr); err != nil {
		t.Fatal(err)
	}
	return pair, certPEM, keyPEM
}
