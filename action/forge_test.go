package action

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

// The tokens of a workflow, of a person, and of a workflow for a fork's pull request.
const workflowToken, personalToken, forkToken = "workflow-token", "personal-token", "fork-token"

type account struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

type comment struct {
	ID   int     `json:"id"`
	Body string  `json:"body"`
	User account `json:"user"`
}

// forge serves the release v1.2.3, and the comments of one pull request as GitHub's and GitLab's APIs do.
type forge struct {
	*httptest.Server
	mutex    sync.Mutex
	archive  []byte
	sum      string
	comments []comment
}

func newForge(t *testing.T) *forge {
	f, routes := &forge{archive: release(t)}, http.NewServeMux()
	f.sum = fmt.Sprintf("%x", sha256.Sum256(f.archive))
	routes.HandleFunc("GET /releases/latest/download/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/releases/download/v1.2.3/"+r.PathValue("file"), http.StatusFound)
	})
	routes.HandleFunc("GET /releases/download/v1.2.3/{file}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("file") != "checksums.txt" {
			_, _ = w.Write(f.archive)
			return
		}
		_, _ = fmt.Fprintf(w, "%064d  idpbuilder-darwin-amd64.tar.gz\n", 0)
		_, _ = fmt.Fprintf(w, "%s  idpbuilder-darwin-arm64.tar.gz\n%[1]s  idpbuilder-linux-amd64.tar.gz\n", f.sum)
	})
	routes.HandleFunc("GET /user", func(w http.ResponseWriter, r *http.Request) {
		if caller(r).Type == "Bot" {
			w.WriteHeader(http.StatusForbidden)
		}
		_ = json.NewEncoder(w).Encode(caller(r))
	})
	const issues, notes = "/repos/org/platform/issues/", "/projects/1/merge_requests/7/notes"
	for _, list := range []string{issues + "7/comments", notes} {
		routes.HandleFunc("GET "+list, f.list)
		routes.HandleFunc("POST "+list, f.save)
	}
	routes.HandleFunc("PATCH "+issues+"comments/{id}", f.save)
	routes.HandleFunc("PUT "+notes+"/{id}", f.save)
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		if !strings.HasPrefix(r.URL.Path, "/releases/") && caller(r).Login == "" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(f.Close)
	return f
}

func caller(r *http.Request) account {
	bot := account{"github-actions[bot]", "Bot"}
	accounts := map[string]account{workflowToken: bot, forkToken: bot, personalToken: {"robot", "User"}}
	return accounts[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
}

func (f *forge) list(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.FormValue("page"))
	from := min(len(f.comments), 100*max(0, page-1))
	_ = json.NewEncoder(w).Encode(append([]comment{}, f.comments[from:min(len(f.comments), from+100)]...))
}

func (f *forge) save(w http.ResponseWriter, r *http.Request) {
	var sent comment
	id, _ := strconv.Atoi(r.PathValue("id"))
	switch err := json.NewDecoder(r.Body).Decode(&sent); {
	case r.Header.Get("Authorization") == "Bearer "+forkToken:
		w.WriteHeader(http.StatusForbidden)
	case err != nil || utf8.RuneCountInString(sent.Body) > 65536:
		w.WriteHeader(http.StatusUnprocessableEntity)
	case id == 0:
		f.comments = append(f.comments, comment{len(f.comments) + 1, sent.Body, caller(r)})
		w.WriteHeader(http.StatusCreated)
	default:
		f.comments[id-1].Body = sent.Body
	}
}

// add posts a comment as a visitor.
func (f *forge) add(body string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.comments = append(f.comments, comment{len(f.comments) + 1, body, account{"visitor", "User"}})
}

// posted returns the comments that are not a visitor's.
func (f *forge) posted() []comment {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(f.comments), func(c comment) bool { return c.User.Login == "visitor" })
}

// only returns the one comment that is not a visitor's.
func (f *forge) only(t *testing.T) string {
	t.Helper()
	posted := f.posted()
	if len(posted) != 1 {
		t.Fatalf("there are %d comments, want 1", len(posted))
	}
	return posted[0].Body
}
