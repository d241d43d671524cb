package gitea

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

// beside runs programs as Gitea's container would.
func beside(dir string) Exec {
	return func(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
		command := exec.CommandContext(ctx, args[0], args[1:]...)
		command.Stdin, command.Stdout, command.Env = in, out, append(os.Environ(), "GITEA_APP_INI="+dir+"/app.ini")
		return command.Run()
	}
}

func testPublishAll(t *testing.T, client *Client, run Exec) {
	all := func(run Exec, wanted map[string]filetree.Tree) map[string]string {
		t.Helper()
		commits, err := client.PublishAll(t.Context(), run, "main", wanted)
		must(t, err)
		return commits
	}
	api := client.api(t.Context())
	pushed := publish(t, client, "all-pushed", "a=1")
	publish(t, client, "all-changed", "a=1")
	publish(t, client, "all-theirs", "a=1")
	addFile(t, client, "all-theirs", "b")
	_, _, err := api.CreateRepo(sdk.CreateRepoOption{Name: "all-foreign", Private: true})
	must(t, err)
	wanted := map[string]filetree.Tree{
		"all-pushed": tree("a=1"), "all-changed": tree("a=2"), "all-theirs": tree("a=1"), "all-foreign": tree("a=1"),
		"all-New": tree("a=1", "dir/b c=2"), "all-empty": {},
	}

	// A run is killed after the copy, and the next after one adoption.
	killed, kill := context.WithCancel(t.Context())
	defer kill()
	_, err = client.PublishAll(killed, func(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
		if in != nil {
			defer kill()
		}
		return run(ctx, in, out, args...)
	}, "main", wanted)
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	_, err = api.AdoptUnadoptedRepo(client.User, "all-empty")
	must(t, err)

	commits := all(run, wanted)
	if names := slices.Sorted(maps.Keys(commits)); !slices.Equal(names, []string{"all-New", "all-empty", "all-pushed"}) ||
		commits["all-pushed"] != pushed.Commit || !maps.Equal(all(run, wanted), commits) {
		t.Fatalf("the commits are %v", commits)
	}
	for _, name := range []string{"all-New", "all-empty"} {
		made, _, err := api.GetRepo(client.User, name)
		must(t, err)
		branch, _, err := api.GetRepoBranch(client.User, name, "main")
		if must(t, err); made.Name != name || made.Private || made.Empty || branch.Commit.ID != commits[name] {
			t.Errorf("%s is %+v, at %s", name, made, branch.Commit.ID)
		}
	}
	if text, err := client.ReadFile(t.Context(), "all-New", "main", "dir/b c"); string(text) != "2" {
		t.Errorf("the file has %q, %v", text, err)
	}

	// From then on it is like any other: a push builds on it, a choice made in Gitea stays, and it can be deleted.
	if again := publish(t, client, "all-New", "a=1", "dir/b c=2"); again.Commit != commits["all-New"] {
		t.Errorf("the same files give another commit, %s", again.Commit)
	}
	next := publish(t, client, "all-New", "a=2")
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) { // Its hook ends after the push.
		known, _, err := api.ListRepoBranches(client.User, "all-New", sdk.ListRepoBranchesOptions{})
		page, pageErr := http.Get(client.URL + "/" + client.User + "/all-New/branches")
		must(t, cmp.Or(err, pageErr))
		text, err := io.ReadAll(page.Body)
		if must(t, cmp.Or(err, page.Body.Close())); len(known) == 1 && bytes.Contains(text, []byte(next.Commit)) {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("Gitea's list of branches does not get to %s", next.Commit)
		}
	}
	reader := sdk.CreateUserOption{
		Username: "all-reader", Email: "reader@a.test", Password: "only-reading", MustChangePassword: new(false),
	}
	_, _, err = api.AdminCreateUser(reader)
	must(t, err)
	theirs, err := client.fetch(t.Context(), "all-New", "main", 1)
	must(t, err)
	_, _, err = theirs.commit(tree("a=3"))
	must(t, err)
	theirs.auth = &githttp.BasicAuth{Username: reader.Username, Password: reader.Password}
	wantRefusal(t, theirs.push(t.Context(), theirs.refSpecs(), map[string]string{quickPush: "1"}), "permission denied")
	rule := sdk.CreateBranchProtectionOption{RuleName: "main"}
	_, _, err = api.CreateBranchProtection(client.User, "all-empty", rule)
	must(t, err)
	_, err = client.Publish(t.Context(), "all-empty", "main", tree("a=1"))
	wantRefusal(t, err, "protected branch")
	_, _, err = api.EditRepo(client.User, "all-New", sdk.EditRepoOption{Private: new(true)})
	must(t, err)
	wanted["all-New"] = tree("a=2")
	commits = all(run, wanted)
	made, _, err := api.GetRepo(client.User, "all-New")
	if must(t, err); !made.Private || commits["all-New"] != next.Commit {
		t.Errorf("it is %+v, at %s", made, commits["all-New"])
	}
	must(t, client.Delete(t.Context(), "all-New"))
	if _, response, _ := api.GetRepo(client.User, "all-New"); status(response) != http.StatusNotFound {
		t.Errorf("the deleted repository answers %d", status(response))
	}
	if _, err := client.PublishAll(t.Context(), beside(t.TempDir()), "main", wanted); !errors.Is(err, ErrNoStorage) {
		t.Errorf("with no app.ini: %v", err)
	}
}
