package revision

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// clone is a work tree that the real Git makes.
type clone struct {
	*testing.T
	dir string
}

func newClone(t *testing.T) clone {
	c := clone{t, filepath.Join(resolve(t.TempDir()), "my repo")}
	c.write("README", "")
	c.git("init", "-b", "main")
	return c
}

func (c clone) feed(input string, args ...string) string {
	c.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com",
		"-c", "protocol.file.allow=always"}, args...)...)
	command.Dir, command.Stdin = c.dir, strings.NewReader(input)
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := command.CombinedOutput()
	if err != nil {
		c.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (c clone) git(args ...string) string { return c.feed("", args...) }

func (c clone) must(err error) {
	if c.Helper(); err != nil {
		c.Fatal(err)
	}
}

func (c clone) write(name, text string) {
	c.must(os.MkdirAll(filepath.Dir(filepath.Join(c.dir, name)), 0o777))
	c.must(os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o666))
}

func (c clone) commit(text string) {
	c.write("app/file", text)
	c.git("add", "-A")
	c.git("commit", "-m", text)
}

func (c clone) clone(flags ...string) clone {
	other := clone{c.T, resolve(c.TempDir())}
	c.git(append([]string{"clone", "file://" + filepath.ToSlash(c.dir), other.dir}, flags...)...)
	return other
}

// at returns a file's text at a revision, or what is wrong.
func (c clone) at(ref, name string) string {
	base := &Base{Ref: ref}
	defer base.Close()
	then, err := base.Path(c.Context(), filepath.Join(c.dir, name))
	if err != nil {
		return err.Error()
	} else if then == "" {
		return "absent"
	}
	text, err := os.ReadFile(then)
	c.must(err)
	return string(text) + strings.Repeat(" (unversioned)", len(base.Unversioned))
}

func (c clone) expect(ref, name, want string) {
	if c.Helper(); !strings.Contains(c.at(ref, name), want) {
		c.Errorf("%s at %q is %q, and should have %q", name, ref, c.at(ref, name), want)
	}
}

// forked has the commits one and two on main, and topic on a branch from one, which is checked out.
func forked(t *testing.T) clone {
	c := newClone(t)
	c.commit("one")
	c.git("tag", "-a", "-m", "v1", "v1")
	c.commit("two")
	c.git("checkout", "-b", "topic", "v1")
	c.commit("topic")
	return c
}

func TestRefs(t *testing.T) {
	c := forked(t)
	// A branch comes before the commit whose hash starts with its name.
	short := c.git("rev-parse", "--short=5", "topic")
	c.git("branch", short, "main")
	c.git("branch", "config", "main")
	c.write("app/file", "edited")
	for ref, want := range map[string]string{
		"": "one", "main...": "one", "main...HEAD": "one", "main": "two", "v1": "one", "HEAD": "topic", "@~": "one",
		"main^": "one", "main^0": "two", "main~1^0": "one", short: "two", "config": "two",
		c.git("rev-parse", "--short=7", "topic"): "topic", c.git("rev-parse", "main"): "two",
		"mian": "no such branch", "topik": `(did you mean "topic"?)`, "main~2": "does not reach main~2",
		"main^2": "does not reach", "main@{1}": "cannot read", "main..topic": "cannot read", "HEAD:app": "cannot read",
	} {
		c.expect(ref, "app/file", want)
	}
}

func TestPaths(t *testing.T) {
	c := forked(t)
	c.write(".gitignore", "local/\n")
	c.write("local/values", "mine")
	c.write("new", "new")
	c.must(os.RemoveAll(filepath.Join(c.dir, "app")))
	c.write("../outside", "out")
	c.expect("", "app/file", "one")
	c.expect("", "new", "absent")
	c.expect("", "README/below", "absent")
	c.expect("", "local/values", "mine (unversioned)")
	c.expect("", "../outside", "out (unversioned)")
	if os.Symlink(c.dir, filepath.Join(c.dir, "..", "link")) == nil {
		c.expect("", "../link/app/file", "one")
	}
}

func TestKindsOfClone(t *testing.T) {
	origin := forked(t)
	origin.git("config", "uploadpack.allowFilter", "true")
	origin.git("checkout", "main")

	ci := origin.clone("--branch=topic")
	ci.git("checkout", "--detach")
	ci.expect("", "app/file", "one")
	ci.expect("main", "app/file", "two")

	linked := clone{t, filepath.Join(resolve(t.TempDir()), "linked")}
	ci.git("worktree", "add", linked.dir, "topic")
	ci.git("config", "extensions.worktreeConfig", "true")
	linked.expect("", "app/file", "one")

	origin.clone("--branch=topic", "--reference", origin.dir).expect("", "app/file", "one")
	origin.clone("--branch=topic", "--depth=1").expect("", "app/file", "git fetch --unshallow")
	origin.clone("--branch=topic", "--depth=1", "--no-single-branch", "--no-tags").
		expect("", "app/file", "git fetch --unshallow")
	origin.clone("--branch=topic", "--depth=2", "--no-single-branch").expect("", "app/file", "one")

	partial := origin.clone("--branch=topic", "--filter=blob:none")
	commit := origin.git("rev-parse", "main~")
	partial.expect("", "app/file", "git diff --stat "+commit)
	partial.git("diff", "--stat", commit)
	partial.expect("", "app/file", "one")

	empty := newClone(t)
	empty.expect("", "README", "no commit yet")
	empty.git("checkout", "-b", "trunk")
	empty.commit("one")
	empty.expect("", "README", "name the revision")
	empty.git("config", "extensions.refStorage", "reftable")
	empty.expect("HEAD", "README", "reftable, which cannot be read")
}

func TestSubmoduleIsAtTheCommitThatItsRepositoryNamed(t *testing.T) {
	inner, outer := forked(t), newClone(t)
	outer.git("submodule", "add", inner.dir, "vendor")
	outer.commit("before")
	clone{t, filepath.Join(outer.dir, "vendor")}.git("checkout", "origin/main")
	outer.commit("after")
	outer.expect("HEAD~", "vendor/app/file", "topic")
	outer.expect("HEAD", "vendor/app/file", "two")
	t.Chdir(filepath.Join(outer.dir, "vendor"))
	outer.expect("HEAD~", "vendor/app/file", "one")
}

func TestNothingIsWrittenOrLeft(t *testing.T) {
	c := forked(t)
	list := func() (state []string) {
		c.must(filepath.Walk(c.dir, func(name string, info fs.FileInfo, err error) error {
			state = append(state, fmt.Sprint(name, info.Size(), info.ModTime()))
			return err
		}))
		return state
	}
	before, base := list(), &Base{}
	then, err := base.Path(t.Context(), c.dir)
	c.must(err)
	base.Close()
	if _, err := os.Stat(then); err == nil || !slices.Equal(before, list()) {
		t.Errorf("the copy is still there (%v), or the repository has changed", err)
	}
}

// The histories have merges that cross, and dates that are equal or out of order.
func TestMergeBaseAgreesWithGit(t *testing.T) {
	const commits = 60
	random, c := rand.New(rand.NewPCG(1, 2)), newClone(t)
	var script strings.Builder
	for i := 1; i <= commits; i++ {
		fmt.Fprintf(&script, "commit refs/heads/c%d\nmark :%[1]d\ncommitter t <t@example.com> %d +0000\ndata 3\n%03[1]d\n",
			i, 1e9+i/4+random.IntN(3))
		for _, verb := range []string{"from", "merge"}[:min(i-1, 1+random.IntN(2))] {
			fmt.Fprintf(&script, "%s :%d\n", verb, max(1, i-1-random.IntN(8)))
		}
	}
	c.feed(script.String(), "fast-import")
	r, err := open(c.dir)
	c.must(err)
	defer func() { _ = r.Close() }()
	for range 100 {
		a, b := fmt.Sprint("c", 1+random.IntN(commits)), fmt.Sprint("c", 1+random.IntN(commits))
		ours, _ := r.named(a)
		theirs, _ := r.named(b)
		got, err := r.mergeBase(t.Context(), ours, theirs)
		c.must(err)
		if want := c.git("merge-base", "--all", a, b); !strings.Contains(want, got.Hash.String()) {
			t.Errorf("the merge base of %s and %s is %s, and Git gives %s", a, b, got.Hash, want)
		}
	}
}

func TestFilesAgreeWithPath(t *testing.T) {
	c := forked(t)
	c.write("app/deep/empty", "")
	c.write("linked/file", "text")
	hasLink := os.Symlink("file", filepath.Join(c.dir, "linked", "link")) == nil
	c.commit("last")
	c.write("app/file", "edited")
	base := &Base{Ref: "HEAD"}
	defer base.Close()
	in := func(name string) string { return filepath.Join(c.dir, name) }

	held, err := base.Files(t.Context(), in("app"))
	c.must(err)
	one, err := base.File(t.Context(), in("app/file"))
	c.must(err)
	absent, err := base.File(t.Context(), in("app/none"))
	c.must(err)
	if text, _ := os.ReadFile(one); string(text) != "last" || absent != "" || base.Commits[0].exported {
		t.Errorf("the file has %q, the missing one is at %q, or the whole commit was written", text, absent)
	}
	dir, err := base.Path(t.Context(), in("app"))
	c.must(err)
	if written, err := load.ReadCommit(dir); err != nil || len(held) != 2 || !reflect.DeepEqual(held, written) {
		t.Errorf("in memory it is %v, and on disk %v (%v)", held, written, err)
	}
	if held, err := base.Files(t.Context(), in("linked")); err != nil || hasLink && held != nil {
		t.Errorf("a directory with a link gives %v, %v", held, err)
	}
}
