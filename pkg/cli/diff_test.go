package cli_test

import (
	"os"
	"strings"
	"time"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/rogpeppe/go-internal/testscript"
)

// exampleURL is the remote of the repositories that commitAll makes.
const exampleURL = "https://git.example.com/org/repo"

// commitAll commits all that is in a directory, on main if it is not yet a repository, and otherwise on its branch.
func commitAll(dir, branch string) error {
	repository, err := git.PlainOpen(dir)
	if err != nil {
		options := &git.PlainInitOptions{InitOptions: git.InitOptions{DefaultBranch: plumbing.Main}}
		if repository, err = git.PlainInitWithOptions(dir, options); err == nil {
			_, err = repository.CreateRemote(&config.RemoteConfig{Name: "origin", URLs: []string{exampleURL}})
		}
	}
	if err != nil {
		return err
	}
	files, err := repository.Worktree()
	if err == nil && branch != "" {
		err = files.Checkout(&git.CheckoutOptions{Branch: plumbing.NewBranchReferenceName(branch), Create: true, Keep: true})
	}
	if err == nil {
		err = files.AddWithOptions(&git.AddOptions{All: true})
	}
	if err == nil {
		_, err = files.Commit("change", &git.CommitOptions{Author: &object.Signature{Name: "test", When: time.Now()}})
	}
	return err
}

// commit [BRANCH] commits the script's directory, on a new branch if one is named.
func commit(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(commitAll(ts.MkAbs("."), strings.Join(args, "")))
}

// edit FILE OLD NEW replaces a text in a file.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s has no %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o666))
}
