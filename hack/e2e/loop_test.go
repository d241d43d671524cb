//go:build e2e

package e2e

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (c *cluster) testDev(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "loop")
	write(t, dir, "-- app.yaml --\n"+appYAML("loop", "manifests", "path: ., directory: {recurse: true}")+
		"-- manifests/a.yaml --\n"+configMap("a", "first"))
	c.removeAfter(t, "loop")
	dev := c.start(t, "dev", "--name", c.name, "-p", dir)
	dev.await(t, "Watching")
	arrives := func(name, want string) {
		t.Helper()
		arrived := func() bool {
			return c.exists(t, "loop", "configmap/"+name) && c.field(t, "loop", "configmap/"+name, ".data.value") == want
		}
		for t.Log(dev.await(t, " healthy after ")); !arrived(); {
			dev.await(t, " healthy after ")
		}
	}
	write(t, dir, "-- manifests/a.yaml --\n"+configMap("a", "saved"))
	arrives("a", "saved")

	// What dev keeps from one save to the next must survive a commit by someone else, and a new Gitea pod.
	stray := c.url("gitea") + "/api/v1/repos/giteaAdmin/idpbuilder-" + c.name + "-loop-manifests/contents/stray.txt"
	token := "token " + c.secret(t, "gitea").Token
	fetch(c.web(t), "POST", stray, `{"content": "aGk="}`, "Authorization", token, "Content-Type", "application/json").ok(t)
	write(t, dir, "-- manifests/a.yaml --\n"+configMap("a", "overwritten"))
	arrives("a", "overwritten")
	equal(t, "the status of the other commit's file",
		fetch(c.web(t), "GET", stray, "", "Authorization", token).status, 404)
	c.kubectl(t, "delete", "pods", "-n", "gitea", "-l", "app=gitea")
	write(t, dir, "-- manifests/a.yaml --\n"+configMap("a", "saved"))
	arrives("a", "saved")

	write(t, dir, "-- manifests/a.yaml --\nkind: ConfigMap\napiVersion: v1\nmetadata: {name: [\n")
	contains(t, dev.await(t, "Nothing was changed"), "a.yaml:")
	equal(t, "the value after a broken save", c.field(t, "loop", "configmap/a", ".data.value"), "saved")

	outside := write(t, t.TempDir(), "-- a.yaml --\n"+configMap("a", "renamed"))
	if err := os.Rename(filepath.Join(outside, "a.yaml"), filepath.Join(dir, "manifests", "a.yaml")); err != nil {
		t.Fatal(err)
	}
	arrives("a", "renamed")

	write(t, dir, "-- manifests/new/deep/b.yaml --\n"+configMap("b", "new"))
	arrives("b", "new")
	for _, value := range strings.Fields("1 2 3 4 5 6 7 8 last") {
		write(t, dir, "-- manifests/new/deep/b.yaml --\n"+configMap("b", value))
	}
	arrives("b", "last")
	dev.signal(t, os.Interrupt)

	write(t, dir, "-- manifests/a.yaml --\n"+configMap("a", "synced"))
	c.idp(t, "sync")
	equal(t, "the value after sync, with no package named", c.field(t, "loop", "configmap/a", ".data.value"), "synced")
	contains(t, c.try(t, "sync", "--name", "e2e-absent").exits(t, 1).failure(), "there is no cluster e2e-absent")
}

func (c *cluster) testStatus(t *testing.T) {
	contains(t, c.idp(t, "status"), "gitea", "hello", c.url("hello"))
	contains(t, c.idp(t, "doctor", "--port", c.port), "engine ", "memory ", c.port+" is free, or is the cluster e2e's")
	contains(t, c.try(t, "doctor", "--port", c.port).exits(t, 1).stdout, "in use by cluster e2e")
	equal(t, "the CA", c.idp(t, "get", "ca"), c.inPod(t, busybox, "cat /ca/ca.crt").ok(t).stdout)
	contains(t, c.try(t, "open", "argod", "--name", c.name).exits(t, 2).failure(), `did you mean "argocd"`)
	browser := write(t, t.TempDir(), "-- xdg-open --\n#!/bin/sh\necho \"browser got $1\"\n")
	opener := c.command("open", "argo-cd", "--name", c.name)
	opener.Env = append(opener.Env, "PATH="+browser+string(os.PathListSeparator)+os.Getenv("PATH"))
	script := filepath.Join(browser, "xdg-open")
	if err := cmp.Or(os.Chmod(script, 0o755), os.Symlink("xdg-open", filepath.Join(browser, "open"))); err != nil {
		t.Fatal(err)
	}
	contains(t, run(t, opener).ok(t).stdout, "browser got "+c.url("argocd"))

	c.removeAfter(t, "leaky")
	c.create(t, "--no-wait", "-p", newPackage(t, "leaky",
		packageYAML("leaky", "  secrets: [{name: login, namespaces: [leaky], generate: [PASSWORD]}]")+
			"-- manifests/a.yaml --\n"+deployment("leaky", shell("echo my password is $PASSWORD; exit 7")+
			", envFrom: [{secretRef: {name: login}}]", "")))
	eventually(t, "status names the crash", func() bool {
		status := c.try(t, "status", "--name", c.name)
		return status.code == 1 && strings.Contains(status.stdout, "code 7")
	})
	bundle := t.TempDir()
	status := decode[struct {
		Healthy  bool
		Packages []string
	}](t, c.try(t, "status", "--name", c.name, "-o", "json", "--bundle", bundle).exits(t, 1).stdout)
	equal(t, "healthy", status.Healthy, false)
	contains(t, strings.Join(status.Packages, " "), "hello", "leaky")
	var all strings.Builder
	if err := filepath.WalkDir(bundle, func(name string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(name) // a directory has none
		all.Write(text)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		"my password is [secret]":             true,
		"Started container main":              true,
		`"diagnoses"`:                         true,
		c.secret(t, "leaky").Data["PASSWORD"]: false,
		c.secret(t, "gitea").Password:         false,
		c.secret(t, "gitea").Token:            false,
	} {
		equal(t, "whether the bundle has "+text, strings.Contains(all.String(), text), want)
	}
}
