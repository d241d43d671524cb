package fetch

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"golang.org/x/sync/errgroup"

	"github.com/idpbuilder/idpbuilder/hack/gitserver"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, file, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(t, os.WriteFile(file, []byte(text), 0o700))
}

// setHome gives the test an empty home directory, no agent and no git.
func setHome(t testing.TB) string {
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "SSH_AUTH_SOCK": filepath.Join(home, "none"), "PATH": filepath.Join(home, "bin"),
	} {
		t.Setenv(name, value)
	}
	return home
}

type fixture struct {
	*gitserver.Server
	Fetcher
	t    *testing.T
	home string
}

func setUp(t *testing.T, options gitserver.Options) fixture {
	f := fixture{gitserver.New(t, options), Fetcher{CacheDir: t.TempDir()}, t, setHome(t)}
	t.Setenv("GIT_SSL_CAINFO", f.CAFile)
	write(t, filepath.Join(f.home, ".ssh", "known_hosts"), f.KnownHosts)
	write(t, filepath.Join(f.home, ".ssh", "id_ed25519"), string(f.ClientKey))
	return f
}

func saying(text string) gitserver.Files { return gitserver.Files{"dir/file": {Data: text}} }

// has fetches a URL, and checks one file.
func (f fixture) has(url, file, want string) string {
	f.t.Helper()
	root, err := f.Fetch(f.t.Context(), mustGit(f.t, url))
	must(f.t, err)
	if got, err := os.ReadFile(filepath.Join(root, file)); err != nil || string(got) != want {
		f.t.Errorf("%s: %s holds %q, %v; want %q", url, file, got, err, want)
	}
	return root
}

func (f fixture) fails(url, want string) error {
	f.t.Helper()
	_, err := f.Fetch(f.t.Context(), mustGit(f.t, url))
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), gitserver.Password) {
		f.t.Errorf("%s: got %v; want an error with %q", url, err, want)
	}
	return err
}

func TestRefs(t *testing.T) {
	for _, options := range []gitserver.Options{{}, {TipsOnly: true}} {
		f := setUp(t, options)
		repo := f.Public("org/repo")
		old := repo.Commit("main", saying("old"))
		repo.Tag("v1", repo.Commit("main", saying("tagged")))
		repo.Commit("main", saying("new"))
		repo.Commit("feature/x", saying("branch"))
		for _, base := range []string{f.HTTP, f.HTTPS, f.SSH} {
			url := base + "/org/repo.git//dir?ref="
			for ref, want := range map[string]string{
				"": "new", "HEAD": "new", "refs/heads/main": "new",
				"v1": "tagged", "feature/x": "branch", old: "old", old[:7]: "old",
			} {
				f.CacheDir = t.TempDir()
				before := f.Counts().FullPacks
				f.has(url+ref, "dir/file", want)
				if full := f.Counts().FullPacks > before; full != (ref == old[:7] || ref == old && options.TipsOnly) {
					t.Errorf("%s%s: fetched the history: %t", url, ref, full)
				}
			}
			if _, ok := errors.AsType[problem.List](f.fails(url+"mian", `no such branch, tag or commit "mian" (`)); !ok {
				t.Error("a missing ref is not a problem list")
			}
			_ = f.fails(url+"feature/y", `did you mean "feature/x"`)
			_ = f.fails(url+"master", `the default branch is "main"`)
			_ = f.fails(url+strings.Repeat("1", 40), "no such branch, tag or commit")
			_ = f.fails(url+"1111111", "no such branch, tag or commit")
			_ = f.fails(base+"/org/repo//dit", `did you mean "dir"`)
			_ = f.fails(base+"/org/other", "no such repository")
			f.Public("org/empty")
			_ = f.fails(base+"/org/empty", "no commits")
		}
	}
}

func TestVersionRange(t *testing.T) {
	f := setUp(t, gitserver.Options{})
	repo := f.Public("org/repo")
	for _, tag := range []string{"v1.2.0", "v1.10.0", "v2.0.0", "web/1.0.0"} {
		repo.Tag(tag, repo.Commit("main", saying(tag)))
	}
	for _, c := range [][3]string{{"1.*", "", "v1.10.0"}, {"v1.2.0", "", "v1.2.0"}, {"1.*", "web/", "web/1.0.0"}} {
		g, err := Repository(f.HTTP+"/org/repo", c[0], c[1])
		must(t, err)
		root, err := f.Fetch(t.Context(), g)
		must(t, err)
		if got, _ := os.ReadFile(filepath.Join(root, "dir/file")); string(got) != c[2] {
			t.Errorf("%v gave %s", c, got)
		}
	}
}

func TestCache(t *testing.T) {
	f := setUp(t, gitserver.Options{})
	repo, url := f.Public("org/repo"), f.HTTPS+"/org/repo"
	commit := repo.Commit("main", saying("one"))
	offline := f
	offline.Offline = true
	if err := offline.fails(url, "without --offline"); !errors.Is(err, ErrNotCached) {
		t.Errorf("got %v", err)
	}

	var group errgroup.Group
	for range 4 {
		group.Go(func() error { _, err := f.Fetch(t.Context(), mustGit(t, url)); return err })
	}
	must(t, group.Wait())
	first := f.has(url+"?ref="+commit, "dir/file", "one")
	repo.Commit("main", saying("two"))
	offline.has(url, "dir/file", "one")
	if got := f.Counts(); got != (gitserver.Counts{Listings: 4, ShallowPacks: 1}) {
		t.Errorf("four fetches, one of a known commit and one offline cost %+v", got)
	}

	// What a killed process leaves.
	leftover := filepath.Join(filepath.Dir(first), "tmp-1")
	write(t, filepath.Join(leftover, "files", "half"), "")
	second := f.has(url, "dir/file", "two")
	repo.Commit("main", saying("three"))
	f.has(url, "dir/file", "three")
	exists := func(dir string) bool { _, err := os.Stat(dir); return err == nil }
	if exists(leftover) || !exists(second) {
		t.Errorf("leftover exists: %t; a checkout just in use exists: %t", exists(leftover), exists(second))
	}

	age := func(by time.Duration) {
		files, _ := filepath.Glob(filepath.Join(filepath.Dir(first), "*"))
		for _, file := range files {
			must(t, os.Chtimes(file, time.Now().Add(-by), time.Now().Add(-by)))
		}
	}
	age(2 * keepReplaced)
	third := f.has(url, "dir/file", "three")
	if exists(second) || !exists(first) {
		t.Errorf("a replaced checkout exists: %t; a pinned one exists: %t", exists(second), exists(first))
	}
	age(2 * keepUnused)
	f.Public("org/other").Commit("main", saying("other"))
	f.has(f.HTTPS+"/org/other", "dir/file", "other")
	if exists(first) || exists(third) {
		t.Error("the checkouts of a repository long unused are still there")
	}
}

func TestFilesAndLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no executable bit")
	}
	f, outside := setUp(t, gitserver.Options{}), t.TempDir()
	repo, url := f.Public("org/repo"), f.HTTP+"/org/repo"
	repo.Commit("main", gitserver.Files{
		"run.sh": {Data: "\x00\xff", Mode: filemode.Executable}, "plain": {},
		"link": {Data: "run.sh", Mode: filemode.Symlink}, "out": {Data: outside, Mode: filemode.Symlink},
	})
	root := f.has(url, "link", "\x00\xff")
	for name, want := range map[string]fs.FileMode{"run.sh": 0o100, "plain": 0, "link": fs.ModeSymlink | 0o100} {
		if info, err := os.Lstat(filepath.Join(root, name)); err != nil || info.Mode()&(fs.ModeType|0o100) != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if entries, _ := os.ReadDir(root); len(entries) != 4 {
		t.Errorf("the checkout holds %v", entries)
	}
	_ = f.fails(url+"//out", "not a place inside the repository")

	for _, name := range []string{"../x", ".git/config", "a/.GIT/x"} {
		repo.Commit("main", gitserver.Files{name: {}})
		_ = f.fails(url, "not a safe file name")
	}
	repo.Commit("main", gitserver.Files{"a": {Data: outside, Mode: filemode.Symlink}, "a/x": {}})
	_ = f.fails(url, "cannot fetch")
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("wrote %v outside", entries)
	}
}

func TestSubmodules(t *testing.T) {
	f := setUp(t, gitserver.Options{TipsOnly: true})
	inner, outer := f.Private("org/inner"), f.Private("org/outer")
	pinned := inner.Commit("main", saying("pinned"))
	inner.Commit("main", saying("later"))
	point := func(url string) {
		outer.Commit("main", gitserver.Files{
			".gitmodules": {Data: "[submodule \"s\"]\n\tpath = lib/s\n\turl = " + url + "\n"},
			"lib/s":       {Data: pinned, Mode: filemode.Submodule}, "top": {Data: "top"},
		})
	}
	url := withPassword(f.HTTPS, gitserver.Password) + "/org/outer"
	for _, location := range []string{"../inner.git", f.HTTPS + "/org/inner", f.SSH + "/org/inner"} {
		point(location)
		f.has(url, "lib/s/dir/file", "pinned")
	}
	point(f.HTTP + "/org/inner") // Another port, so the password stays behind.
	_ = f.fails(url, "authentication is required")
	point("file://" + filepath.ToSlash(t.TempDir()))
	_ = f.fails(url, "submodule lib/s")
	f.has(url+"?submodules=false", "top", "top")
}

func TestLocalRepository(t *testing.T) {
	f, dir := setUp(t, gitserver.Options{}), t.TempDir()
	repo, err := git.PlainInit(dir, false)
	must(t, err)
	tree, err := repo.Worktree()
	must(t, err)
	author := &object.Signature{Name: "test"}
	for _, text := range []string{"v1", "v2"} {
		write(t, filepath.Join(dir, "file"), text)
		must(t, tree.AddGlob("file"))
		commit, err := tree.Commit(text, &git.CommitOptions{Author: author})
		must(t, err)
		_, err = repo.CreateTag(text, commit, &git.CreateTagOptions{Tagger: author, Message: text})
		must(t, err)
	}
	write(t, filepath.Join(dir, "file"), "not committed")
	f.Offline = true
	url := "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
	f.has(url, "file", "v2")
	f.has(url+"//file?ref=v1", "file", "v1")
}

func TestLimits(t *testing.T) {
	f := setUp(t, gitserver.Options{})
	f.Public("org/repo").Commit("main", gitserver.Files{"a": {Data: strings.Repeat("x", 5000)}, "b": {}, "c": {}})
	for want, most := range map[string]limits{
		"to download": {50, 1e6, 9}, "MiB of files": {1e6, 4999, 9}, "2 files": {1e6, 1e6, 2},
	} {
		_, err := f.fetch(t.Context(), mustGit(t, f.HTTP+"/org/repo"), most)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", most, err)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(f.CacheDir, "git", "*", "*")); len(left) != 1 {
		t.Errorf("the cache holds more than its lock: %v", left)
	}
}

func TestSilentServer(t *testing.T) {
	f := setUp(t, gitserver.Options{})
	// It listens, and never answers.
	silent := httptest.NewUnstartedServer(http.NotFoundHandler())
	defer silent.Close()
	for _, scheme := range []string{"http://", "ssh://git@"} {
		err := f.fails(scheme+silent.Listener.Addr().String()+"/org/repo?timeout=50ms", "not done after 50ms")
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	}
}
