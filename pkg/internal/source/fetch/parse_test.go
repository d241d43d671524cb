package fetch

import (
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

func mustGit(t testing.TB, text string) *Git {
	t.Helper()
	ref, err := Parse(text)
	if err != nil || ref.Git == nil {
		t.Fatalf("Parse(%q) = %+v, %v", text, ref, err)
	}
	return ref.Git
}

func TestParseLocal(t *testing.T) {
	home := setHome(t)
	for text, want := range map[string]Ref{
		"builtin:localstack": {Builtin: "localstack"},
		"./my packages/é/":   {Path: filepath.FromSlash("my packages/é")},
		".":                  {Path: "."},
		"~":                  {Path: home},
		"~/a/":               {Path: filepath.Join(home, "a")},
		"~backup":            {Path: "~backup"},
		`C:\work\pkg`:        {Path: `C:\work\pkg`},
		"C://work":           {Path: filepath.Clean("C://work")},
		"pkg@v1/app":         {Path: filepath.FromSlash("pkg@v1/app")},
		"./github.com/a/b":   {Path: filepath.FromSlash("github.com/a/b")},
		"what?.yaml":         {Path: "what?.yaml"},
	} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("Parse(%q) = %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestParseGit(t *testing.T) {
	for _, c := range []struct{ text, id, shown string }{
		{"https://github.com/org/repo", "github.com/org/repo", "https://github.com/org/repo"},
		{"https://GitHub.com:443/org/repo.git/", "github.com/org/repo", "https://github.com/org/repo.git"},
		{"github.com/org/repo/a/b?ref=v1", "github.com/org/repo//a/b", "https://github.com/org/repo//a/b?ref=v1"},
		{"git@github.com:org/repo.git//a/b/?version=v1", "github.com/org/repo//a/b",
			"git@github.com:org/repo.git//a/b?ref=v1"},
		{"git@github.com/org/repo/a/b", "github.com/org/repo//a/b", "git@github.com:org/repo//a/b"},
		{"ssh://git@github.com:org/repo//a", "github.com/org/repo//a", "ssh://git@github.com/org/repo//a"},
		{"ssh://git@host:2222/org/repo.git/a", "host/org/repo//a", "ssh://git@host:2222/org/repo.git//a"},
		{"git::https://me:hunter2@host:8443/org/repo//a?version=x&ref=v1+b", "host/org/repo//a",
			"https://host:8443/org/repo//a?ref=v1+b"},
		{"https://hunter2@host/group/sub/repo//app.yaml", "host/group/sub/repo//app.yaml",
			"https://host/group/sub/repo//app.yaml"},
		{"https://host/org/org.github.io/a", "host/org/org.github.io//a", "https://host/org/org.github.io//a"},
		{"https://host/org/project/_git/repo/a", "host/org/project/_git/repo//a", "https://host/org/project/_git/repo//a"},
		{"http://[::1]:3000/repo//my%20dir/../b%20c", "::1/repo//b c", "http://[::1]:3000/repo//b c"},
		{"file:///srv/git/repo//a", "file:///srv/git/repo//a", "file:///srv/git/repo//a"},
	} {
		if g := mustGit(t, c.text); g.ID() != c.id || g.String() != c.shown {
			t.Errorf("%s: ID %s, shown as %s; want %s and %s", c.text, g.ID(), g, c.id, c.shown)
		}
	}
	g := mustGit(t, "git@host:org/stacks.git//a?submodules=false&timeout=90")
	if g.RepoName() != "stacks" || g.Dir != "a" || !g.noSubmodules || g.timeout != 90*time.Second {
		t.Errorf("got %#v", g)
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		" ":                                          "is empty",
		"builtin:":                                   "a package's name",
		"https://host/org/repo//../x":                "outside the repository",
		"https://host/org/repo//a/%2e%2e/%2e%2e":     "outside the repository",
		`https://host/org/repo//..\x`:                "backslash",
		"https://host":                               "names no repository",
		"https:///org/repo":                          "no host",
		"oci://host/chart":                           "not supported",
		"file://relative/repo":                       "three slashes",
		"git@host:-upload-pack=x":                    "names no repository",
		"https://host/org/repo?rev=v1":               `did you mean "ref"`,
		"https://host/org/repo?token=hunter2":        "unknown parameter",
		"https://host/org/repo?by=a@b&token=hunter2": "unknown parameter",
		"https://host/org/repo?timeout=-1":           "timeout must be",
		"https://host/org/repo?submodules=maybe":     "true or false",
		"https://host/org/repo#v1":                   "?ref=",
		"https://me:hunter2/x@host/org/repo":         "percent-encode",
		"https://me:hunter2?x@host/org/repo":         "percent-encode",
		"https://me:12/hunter2@host/org/repo":        "percent-encode",
		"https://me:12/a/b/hunter2@host/o/r":         "percent-encode",
		"https://github.com/o/r/tree/main/a/b":       "write https://github.com/o/r//a/b?ref=main",
	} {
		_, err := Parse(text)
		_, ok := errors.AsType[problem.List](err)
		if !ok || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Parse(%q): %v; want a problem with %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"builtin:a", "~/a", `C:\a`, "git@h:o/r.git//d?ref=v",
		"https://u:p@h:1/o/r/_git/x/d?timeout=1m", "file:///a//b", "git::github.com/o/r/d",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		const mark = "kq7Zx"
		if !strings.Contains(text, mark) {
			secret := url.UserPassword("me", mark+text).String()
			g, err := Parse("https://" + secret + "@host/org/repo")
			if err != nil && strings.Contains(err.Error(), mark) ||
				err == nil && g.Git.String()+g.Git.ID() != "https://host/org/repohost/org/repo" {
				t.Fatalf("a password shows: %v, %v", g.Git, err)
			}
		}
		ref, err := Parse(text)
		if err != nil {
			return
		}
		set := 0
		for _, isSet := range []bool{ref.Builtin != "", ref.Path != "", ref.Git != nil} {
			if isSet {
				set++
			}
		}
		if set != 1 {
			t.Fatalf("%d fields are set in %+v", set, ref)
		}
		if g := ref.Git; g != nil && (g.RepoName() == "" || g.Dir != "" && !fs.ValidPath(strings.ToValidUTF8(g.Dir, "x"))) {
			t.Fatalf("got %#v", g)
		}
	})
}
