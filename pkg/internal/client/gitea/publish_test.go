package gitea

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// tree makes files from NAME=TEXT.
func tree(entries ...string) filetree.Tree {
	files := filetree.Tree{}
	for _, entry := range entries {
		name, text, _ := strings.Cut(entry, "=")
		files[name] = filetree.File{Data: []byte(text)}
	}
	return files
}

func publish(t *testing.T, client *Client, name string, entries ...string) Publication {
	t.Helper()
	result, err := client.Publish(t.Context(), name, "main", tree(entries...))
	must(t, err)
	return result
}

// addFile commits a file as someone else.
func addFile(t *testing.T, client *Client, repository, name string) Commit {
	t.Helper()
	ada := sdk.Identity{Name: "Ada", Email: "ada@a.test"}
	made, _, err := client.api(t.Context()).CreateFile(client.User, repository, name, sdk.CreateFileOptions{
		FileOptions: sdk.FileOptions{Message: "Add " + name + "\n\nWhy.", Author: ada, Committer: ada},
		Content:     base64.StdEncoding.EncodeToString([]byte("theirs")),
	})
	must(t, err)
	return Commit{made.Commit.SHA, "Ada", "Add " + name}
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if !errors.As(err, &Refusal{}) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want a Refusal with %q", err, text)
	}
}

func testUndoneCommits(t *testing.T, client *Client) {
	undoes := func(when string, result Publication, want ...Commit) {
		t.Helper()
		if !slices.Equal(result.Undone, want) {
			t.Errorf("%s: undid %v, want %v", when, result.Undone, want)
		}
	}
	nextRun := func() *Client { return &Client{URL: client.URL, User: client.User, Token: client.Token} }
	first := publish(t, client, "undone", "a=1")
	if again := publish(t, nextRun(), "undone", "a=1"); again.Commit != first.Commit {
		t.Errorf("the same files made the commit %s after %s", again.Commit, first.Commit)
	}

	b, c := addFile(t, client, "undone", "b"), addFile(t, client, "undone", "c")
	undoes("between two passes, with no edit", publish(t, client, "undone", "a=1"), c, b)
	undoes("a pass later", publish(t, client, "undone", "a=2"))

	d := addFile(t, client, "undone", "d")
	addFile(t, client, "undone", "e")
	undoes("in a new run that has one of the changes", publish(t, nextRun(), "undone", "a=3", "e=theirs"), d)

	addFile(t, client, "undone", "f")
	undoes("with the same change", publish(t, client, "undone", "a=3", "e=theirs", "f=theirs"))
	undoes("with a later edit of that file", publish(t, nextRun(), "undone", "a=3", "e=theirs", "f=ours"))
}

func testMemoryStaysFlat(t *testing.T, client *Client) {
	var first *clone
	for _, text := range []string{"1", "2", "1"} {
		publish(t, client, "flat", "same/a=a", "dir/b="+text)
		kept, _ := client.clones.Load("flat main")
		if first == nil {
			first = kept.(*clone)
		}
		if held := len(first.store.Objects); kept != first || held != 4 {
			t.Errorf("holds %d objects, want a commit and three trees; fetched again: %t", held, kept != first)
		}
		fetched, err := client.fetch(t.Context(), "flat", "main", 1)
		must(t, err)
		file, err := fetched.head.File("dir/b")
		must(t, err)
		if got, err := file.Contents(); got != text {
			t.Errorf("Gitea has %q (%v), want %q", got, err, text)
		}
	}
}

func testRefusedPushes(t *testing.T, client *Client) {
	api := client.api(t.Context())
	publish(t, client, "refused", "a=1")
	_, _, err := api.CreateBranchProtection(client.User, "refused", sdk.CreateBranchProtectionOption{RuleName: "main"})
	must(t, err)
	_, err = client.Publish(t.Context(), "refused", "main", tree("a=2"))
	wantRefusal(t, err, "protected branch")

	_, _, err = api.EditRepo(client.User, "refused", sdk.EditRepoOption{Archived: new(true)})
	must(t, err)
	_, err = client.Publish(t.Context(), "refused", "main", tree("a=2"))
	wantRefusal(t, err, "archived")

	_, err = client.Publish(t.Context(), "reserved.rss", "main", tree("a=1"))
	wantRefusal(t, err, "making the repository")
}

func testForeignRepository(t *testing.T, client *Client) {
	api := client.api(t.Context())
	_, _, err := api.CreateRepo(sdk.CreateRepoOption{Name: "theirs", AutoInit: true, DefaultBranch: "main"})
	must(t, err)
	_, err = client.Publish(t.Context(), "theirs", "main", tree("a=1"))
	wantRefusal(t, err, "a repository that no package made")

	publish(t, client, "ours", "a=1")
	for name, stays := range map[string]bool{"theirs": true, "ours": false, "absent": false} {
		must(t, client.Delete(t.Context(), name))
		if _, _, err := api.GetRepo(client.User, name); (err == nil) != stays {
			t.Errorf("reading %s after Delete: %v", name, err)
		}
	}
}
