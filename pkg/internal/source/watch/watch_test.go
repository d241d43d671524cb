package watch

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"
)

const signature = "note: using the cluster test (--name)"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o777))
	must(t, os.WriteFile(name, []byte(text), 0o666))
}

// workIn makes a new directory with some files the current one, and returns its real path.
func workIn(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Chdir(dir)
	for name, text := range files {
		write(t, name, text)
	}
	return dir
}

func watching(t *testing.T, paths ...string) *Watcher {
	t.Helper()
	w, err := New(signature)
	must(t, err)
	t.Cleanup(w.Close)
	must(t, w.Add(paths...))
	return w
}

// notices waits for a change, and then for any echo of it, so that the next call needs a new one.
func notices(t *testing.T, w *Watcher, what string) {
	t.Helper()
	select {
	case err := <-w.Changes():
		must(t, err)
	case <-time.After(time.Minute):
		t.Fatalf("it did not notice %s", what)
	}
	for {
		select {
		case err := <-w.Changes():
			must(t, err)
		case <-time.After(checkPeriod + 4*quietPeriod):
			return
		}
	}
}

func TestADirectoryThatIsDeletedAndPutBack(t *testing.T) {
	workIn(t, map[string]string{"repo/shop/manifests/a.yaml": "1"})
	w := watching(t, "repo/shop")
	must(t, os.RemoveAll("repo"))
	notices(t, w, "the deletion")
	write(t, "repo/shop/manifests/a.yaml", "2")
	notices(t, w, "the directory's return")
	write(t, "repo/shop/manifests/a.yaml", "3")
	notices(t, w, "a save after that")

	must(t, os.Rename("repo", "old"))
	write(t, "repo/shop/manifests/a.yaml", "4")
	notices(t, w, "that a directory above was replaced")
	write(t, "repo/shop/manifests/a.yaml", "5")
	notices(t, w, "a save in the replacement")
}

func TestDirectoriesThatAreMadeAndMoved(t *testing.T) {
	workIn(t, map[string]string{"shop/app.yaml": "1"})
	w := watching(t, "shop")
	write(t, "shop/a/deep/a.yaml", "1")
	notices(t, w, "a new directory")
	must(t, os.Rename("shop/a", "shop/b"))
	notices(t, w, "its move")
	write(t, "shop/b/deep/new/a.yaml", "1")
	notices(t, w, "a directory in the moved one")
	write(t, "shop/b/deep/new/a.yaml", "2")
	notices(t, w, "a save there")
}

func TestSingleFiles(t *testing.T) {
	workIn(t, map[string]string{"values.yaml": "1"})
	w := watching(t, "values.yaml", "later/patch.yaml")
	for _, text := range []string{"2", "3"} {
		write(t, "new", text)
		must(t, os.Rename("new", "values.yaml"))
		notices(t, w, "a save by renaming")
	}
	write(t, "later/patch.yaml", "1")
	notices(t, w, "a file that was not there at first")
	write(t, "later/patch.yaml", "2")
	notices(t, w, "a save of that file")
}

// windows is a system whose Add returns only once the event that it is delivering has been received.
type windows struct{ events chan fsnotify.Event }

func (s windows) Add(string) error    { s.events <- fsnotify.Event{}; return nil }
func (s windows) Remove(string) error { s.events <- fsnotify.Event{}; return nil }
func (s windows) Close() error        { return nil }

func TestEventsAreReceivedWhileAWatchIsAdded(t *testing.T) {
	dir := workIn(t, map[string]string{"a/b/a.yaml": "1"})
	system := windows{make(chan fsnotify.Event)}
	w := start(system, system.events, nil, signature)
	defer w.Close()
	must(t, w.Add(dir))
	write(t, "new/a.yaml", "1")
	system.events <- fsnotify.Event{Name: filepath.Join(dir, "new"), Op: fsnotify.Create}
	notices(t, w, "a new directory")
}

// idle is a system that accepts every watch, and delivers nothing.
type idle struct{}

func (idle) Add(string) error    { return nil }
func (idle) Remove(string) error { return nil }
func (idle) Close() error        { return nil }

func TestWhatIsWatchedAndWhatCounts(t *testing.T) {
	dir := workIn(t, map[string]string{
		".git/HEAD":                  "",
		".gitignore":                 "build/\nvendor/\ngone/\n*.tmp\nlocal.yaml\n",
		"values.yaml":                "",
		"shop/manifests/a.yaml":      "# " + signature,
		"shop/manifests/out.txt":     "earlier\n" + signature + "\n",
		"shop/manifests/page.txt":    "hello",
		"shop/vendor/deep/a.yaml":    "",
		"shop/node_modules/a/a.js":   "",
		"shop/build/rendered/a.yaml": "",
	})
	tree := newTree(idle{}, signature)
	// A directory that Git ignores is still published when an Application names it.
	for _, path := range []string{"shop", "shop/manifests", "shop/build/rendered", "values.yaml"} {
		must(t, tree.add(path, "", nil))
	}
	// What an image is built from counts although Git ignores it.
	onlyApp := func(string) func(string, bool) bool {
		return func(name string, _ bool) bool { return filepath.Base(name) != "app.tmp" }
	}
	must(t, tree.add("shop", "image", onlyApp))
	var want []string
	for _, name := range []string{".", "shop", "shop/build/rendered", "shop/manifests"} {
		want = append(want, filepath.Join(dir, name))
	}
	if got := slices.Sorted(maps.Keys(tree.watched)); !slices.Equal(got, want) {
		t.Errorf("it watches %v, want %v", got, want)
	}

	for name, want := range map[string]effect{
		"values.yaml":                edited,
		"shop/local.yaml":            edited,
		"shop/manifests/a.yaml":      edited,
		"shop/manifests/page.txt":    edited,
		"shop/build/rendered/a.yaml": edited,
		"shop/app.tmp":               edited,
		"shop/.dockerignore":         reshaped,
		"shop/.gitignore":            reshaped,
		"beside-values.yaml":         unchanged,
		"shop/manifests":             unchanged,
		"shop/manifests/a.tmp":       unchanged,
		"shop/manifests/local.yaml":  unchanged,
		"shop/manifests/.a.yaml.swp": unchanged,
		"shop/manifests/out.txt":     unchanged,
		"shop/dev.log":               unchanged,
		"shop/nohup.out":             unchanged,
		"shop/gone":                  unchanged,
	} {
		if got := tree.effectOf(fsnotify.Event{Name: filepath.Join(dir, name), Op: fsnotify.Write}); got != want {
			t.Errorf("a write to %s has the effect %d, want %d", name, got, want)
		}
	}
}
