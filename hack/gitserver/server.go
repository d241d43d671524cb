// Package gitserver serves Git repositories from memory, on loopback, for tests.
// It speaks HTTP, HTTPS and SSH, and needs no git program.
package gitserver

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/storage/memory"
)

// The credentials that read a private repository over HTTP.
const (
	User     = "reader"
	Password = "open-sesame"
)

// Options change how a server behaves.
type Options struct {
	// TipsOnly refuses a commit that no ref names, as git does unless it is configured otherwise.
	TipsOnly bool
}

// Counts are the requests that a server has answered.
type Counts struct{ Listings, ShallowPacks, FullPacks int }

// Server holds repositories until its test ends.
type Server struct {
	// HTTP, HTTPS and SSH are base URLs. A repository is at BASE/NAME and BASE/NAME.git.
	HTTP, HTTPS, SSH string
	// CAFile holds the certificate for HTTPS.
	CAFile string
	// KnownHosts is the server's line in a known_hosts file.
	KnownHosts string
	// ClientKey is the private key, in PEM, that reads a private repository over SSH. Any key reads a public one.
	ClientKey []byte

	t       testing.TB
	options Options
	mutex   sync.Mutex
	repos   map[string]*Repo
	counts  Counts
}

// New starts a server.
func New(t testing.TB, options Options) *Server {
	t.Helper()
	s := &Server{t: t, options: options, repos: map[string]*Repo{}, CAFile: filepath.Join(t.TempDir(), "ca.pem")}
	handler := http.HandlerFunc(s.serveHTTP)
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	s.HTTP, s.HTTPS = plain.URL, secure.URL
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	s.must(os.WriteFile(s.CAFile, authority, 0o600))
	s.startSSH()
	return s
}

// Public adds a repository, with a name such as org/repo, that anyone may read.
func (s *Server) Public(name string) *Repo { return s.add(name, false) }

// Private adds a repository that needs User and Password, or ClientKey.
func (s *Server) Private(name string) *Repo { return s.add(name, true) }

// Counts returns the requests answered so far.
func (s *Server) Counts() Counts {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.counts
}

func (s *Server) add(name string, private bool) *Repo {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.repos[name] = &Repo{
		server: s, private: private, store: memory.NewStorage(),
		refs: map[string]plumbing.Hash{}, peeled: map[string]plumbing.Hash{},
	}
	return s.repos[name]
}

func (s *Server) find(path string) *Repo {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.repos[strings.TrimSuffix(strings.Trim(path, "/"), ".git")]
}

func (s *Server) must(err error) {
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) serveHTTP(w http.ResponseWriter, request *http.Request) {
	path, listing := strings.CutSuffix(request.URL.Path, "/info/refs")
	repo := s.find(strings.TrimSuffix(path, "/git-upload-pack"))
	user, password, _ := request.BasicAuth()
	// A failed write means that the client has gone, which its test sees.
	switch {
	case repo == nil:
		http.NotFound(w, request)
	case repo.private && (user != User || password != Password):
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		http.Error(w, "unauthorized", http.StatusUnauthorized)
	case listing:
		w.Header().Set("Content-Type", "application/x-git-upload-pack-advertisement")
		_ = repo.advertise(w, []byte("# service=git-upload-pack"), pktline.Flush)
	default:
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		_ = repo.upload(request.Body, w)
	}
}
