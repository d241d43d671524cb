package load

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

func TestRepositoryKey(t *testing.T) {
	for want, spellings := range map[string][]string{
		"github.com/org/repo": {
			"https://github.com/Org/Repo", "https://user:token@github.com/org/repo.git/", "git@github.com:org/repo.git",
			"ssh://git@ssh.github.com:443/org/repo", "ssh://git@github.com:org/repo", "github.com/org/repo",
		},
		"dev.azure.com/org/team/repo": {
			"https://org@dev.azure.com/org/team/_git/repo", "git@ssh.dev.azure.com:v3/org/team/repo",
		},
		"host/team/repo": {"https://host/scm/team/repo.git", "ssh://git@host:7999/team/repo.git"},
		"host/42/repo":   {"git@host:42/repo"},
	} {
		for _, url := range spellings {
			if got := RepositoryKey(url); got != want {
				t.Errorf("%s has the key %s, want %s", url, got, want)
			}
		}
	}
}

func TestARepositoryNamesWhatItLeavesOut(t *testing.T) {
	dir := t.TempDir()
	err := filetree.Tree{
		"a.yaml": {Data: []byte("a: b")}, "inside": {Link: "a.yaml"}, "dangling": {Link: "absent"}, "outside": {Link: ".."},
		"loop": {Link: "loop"}, "film.mp4": {Data: make([]byte, maxAttachment+1)}, ".env": {Data: []byte("TOKEN=1")},
		"idpbuilder.yaml": {Data: []byte("repo: .")}, "vendor/full/.git": {Data: []byte("gitdir: elsewhere")},
		"vendor/full/b.yaml": {Data: []byte("a: b")},
		".gitmodules": {Data: []byte("[submodule \"full\"]\npath = vendor/full\nurl = https://example.test/a\n" +
			"[submodule \"empty\"]\npath = vendor/empty\nurl = https://example.test/b\n")},
	}.Write(dir)
	if err != nil {
		t.Skip("this system makes no symbolic links:", err)
	}
	loader := Loader{Remotes: func(string) (string, []string, error) { return "", nil, nil }}
	sources, problems := loader.LoadRepositories([]string{dir}, nil)
	if len(problems) != 1 || !strings.Contains(problems[0].String(), "empty: this submodule is not checked out") {
		t.Fatal(problems)
	}
	got := sources[0].Directories["."].Files.Paths()
	if want := []string{".gitmodules", "a.yaml", "inside", "vendor/full/b.yaml"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, name := range []string{"dangling", "outside", "loop", "film.mp4", ".env"} {
		if notes := strings.Join(sources[0].Notes, "\n"); !strings.Contains(notes, filepath.Join(dir, name)) {
			t.Errorf("no note names %s:\n%s", name, notes)
		}
	}
}
