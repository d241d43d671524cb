package integration

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func (p platform) testSuppliedSecrets(t *testing.T) {
	const secrets = `secrets: [{name: db, namespaces: [one, two], generate: [password], %s
  literals: {user: "a b"}, fromFile: {key: key.txt}, templates: {url: "{{.user|urlquery}}:{{ .key }}@{{ namespace }}"},
  byNamespace: {two: {fromEnv: {key: TWO_KEY}}}}]`
	value := func(namespace, key string) string {
		text, _ := base64.StdEncoding.DecodeString(p.Field(t, "Secret "+namespace+"/db", "{.data."+key+"}"))
		return string(text)
	}
	dir := declare(t, newPackage(t, "supplied", deployment("web:1")), fmt.Sprintf(secrets, ""))
	contains(t, p.run(t, 2, "sync", "-p", dir).failure(), "key.txt, which is missing", "$TWO_KEY, which is missing")

	write(t, dir, "-- key.txt --\nfrom-a-file\n")
	t.Setenv("TWO_KEY", "from-a-variable")
	p.sync(t, dir)
	contains(t, value("one", "url")+" "+value("two", "url"), "a%20b:from-a-file@one a%20b:from-a-variable@two")
	shown := p.run(t, 0, "get", "secrets").stdout
	contains(t, shown, "key=(hidden), url=(hidden)")
	omits(t, shown, "from-a-")

	// Each namespace keeps the password that its database may have, and a new one gets its own.
	common := value("one", "password")
	t.Setenv("TWO_KEY", "")
	declare(t, dir, strings.Replace(fmt.Sprintf(secrets, "perNamespace: true,"), "two]", "two, three]", 1))
	contains(t, p.sync(t, dir), "kept from earlier runs: $TWO_KEY")
	if value("two", "password") != common || value("three", "password") == common || value("three", "password") == "" {
		t.Errorf("the passwords are %s, %s and %s", common, value("two", "password"), value("three", "password"))
	}
	contains(t, value("two", "key"), "from-a-variable")
}

func (p platform) testRememberedValues(t *testing.T) {
	dir := declare(t, newPackage(t, "sticky", deployment("web:1")), "values: {size: 1, labels: {}}")
	file := filepath.Join(write(t, t.TempDir(), "-- v.yaml --\nsticky:\n  labels: {a.io/b: x, c: y}\n"), "v.yaml")
	omits(t, p.run(t, 0, "sync", "-p", dir, "--set", "sticky.size=2", "--values", file).stderr, "kept from")
	contains(t, p.sync(t, dir), "kept from earlier runs: sticky.labels.a.io/b, sticky.labels.c, sticky.size")
	contains(t, p.run(t, 0, "get", "config").stdout, "size: 2 # --set", `a.io/b: "x" # `+file+":2")

	unset := []string{"sync", "-p", dir, "--unset", "sticky.labels.a.io/b,sticky.size"}
	forecast := strings.Join(strings.Fields(p.run(t, 0, append(unset, "--dry-run")...).stdout), " ")
	if forecast != "remove value sticky.labels.a.io/b remove value sticky.size" {
		t.Errorf("the dry run says: %s", forecast)
	}
	contains(t, p.run(t, 0, "get", "config").stdout, "size: 2")
	contains(t, p.run(t, 0, unset...).stderr, "kept from earlier runs: sticky.labels.c. ")
	omits(t, p.run(t, 0, append(unset, "--unset", "sticky")...).stderr, "kept from")
}
