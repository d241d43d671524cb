package revision

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

func TestPinsInEachKindOfWorkTree(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "clone")
	git := func(args ...string) string {
		t.Helper()
		login := []string{
			"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false",
		}
		out, err := exec.Command("git", append(login, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	commits := map[string]string{}
	for _, version := range []string{"v1.0.0", "v1.10.0", "v1.9.0", "v2.0.0"} {
		if err := (filetree.Tree{"version": {Data: []byte(version)}}).Write(dir); err != nil {
			t.Fatal(err)
		}
		git("init", "-q")
		git("add", ".")
		git("commit", "-qm", version)
		git("tag", "-am", version, version)
		commits[version] = git("rev-parse", "HEAD")
	}
	git("remote", "add", "origin", "short:org/repo")
	git("config", "url.https://example.test/.insteadOf", "short:")
	linked := filepath.Join(t.TempDir(), "linked")
	git("worktree", "add", "-q", "--detach", linked, "v1.0.0")

	for _, top := range []string{dir, linked} {
		found, urls, err := Remotes(top)
		if found != top || err != nil || !slices.Contains(urls, "https://example.test/org/repo") {
			t.Errorf("the remotes of %s are %q in %s: %v", top, urls, found, err)
		}
		short := commits["v1.9.0"][:8]
		for revision, want := range map[string]string{
			"": "", "HEAD": "", "main": "", "release/1.0": "", "1.0": "", "refs/heads/v1.0.0": "",
			"v1.0.0": "v1.0.0 v1.0.0", "refs/tags/v2.0.0": "v2.0.0 v2.0.0", "1.*": "v1.10.0 v1.10.0",
			short: "commit-" + short + " v1.9.0", "commit-" + short: "commit-" + short + " v1.9.0",
			"v3.0.0": "error", "3.*": "error", "0123456789": "error",
		} {
			got := ""
			if pin, err := new(History).Pin(t.Context(), top, revision); err != nil {
				got = "error"
			} else if pin != nil {
				got = pin.Tag + " " + string(pin.Files["version"].Data)
			}
			if got != want {
				t.Errorf("%q in %s is %q, want %q", revision, top, got, want)
			}
		}
	}
}
