package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/testplatform"
)

func job(name, image string) string {
	return fmt.Sprintf(`---
apiVersion: batch/v1
kind: Job
metadata: {name: %s}
spec: {ttlSecondsAfterFinished: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: %s}]}}}
`, name, image)
}

// outcomes returns the outcome and the message of each test that a run has printed as JSON.
func outcomes(t *testing.T, printed result) map[string]string {
	t.Helper()
	var report struct {
		Tests []struct{ Name, Outcome, Message string }
	}
	must(t, json.Unmarshal([]byte(printed.stdout), &report))
	byName := map[string]string{}
	for _, test := range report.Tests {
		byName[test.Name] = test.Outcome + " " + test.Message
	}
	return byName
}

func (p platform) testTestOutcomes(t *testing.T) {
	dir := declare(t, newPackage(t, "tested"), `values: {slow: true},
  links: [{name: page, url: "${idp.url.tested}/"}, {name: manual, url: "https://docs.example.test/"}],
  tests: [t/good.yaml, t/bad.yaml, t/pull.yaml, t/typo.yaml, {file: t/slow.yaml, when: "${values.slow}"}]`)
	write(t, dir, "-- t/good.yaml --\n"+job("good", testplatform.PassingImage)+
		"-- t/bad.yaml --\n"+job("bad", testplatform.FailingImage)+job("later", testplatform.PassingImage)+
		"-- t/pull.yaml --\n"+job("pull", testplatform.MissingImage)+
		"-- t/typo.yaml --\n"+job("typo", testplatform.PassingImage+", comand: [x]")+
		"-- t/slow.yaml --\n"+job("slow", "endless"))
	report := filepath.Join(t.TempDir(), "new", "junit.xml")

	printed := p.run(t, 1, "test", "-p", dir, impatient, "--test-timeout=8s", "--junit", report, "-o", "json")
	got := outcomes(t, printed)
	for name, want := range map[string]string{
		"deploy":           "passed",
		"link page":        "answers 404 Not Found: no Ingress leads it to a Service",
		"link manual":      "skipped not tried: https://docs.example.test/ is outside the platform",
		"Job tested/good":  "passed",
		"Job tested/bad":   "failed container main exited with code 4",
		"Job tested/later": "skipped Job tested/bad has failed before it",
		"Job tested/pull":  "cannot pull " + testplatform.MissingImage,
		"Job tested/typo":  `unknown field "spec.template.spec.containers[0].comand"`,
		"Job tested/slow":  "failed it has not ended after 8s",
	} {
		contains(t, got[name], want)
	}
	contains(t, printed.failure(), "5 tests failed")
	junit, err := os.ReadFile(report)
	must(t, err)
	contains(t, string(junit), `tests="9" failures="5" errors="0" skipped="2"`, filepath.Join("t", "bad.yaml"))
	for _, name := range []string{"good", "bad", "pull", "slow"} {
		equal(t, name+" is left", p.Exists(t, "Job tested/"+name), false)
	}

	// With no package named, it reads the installed one again.
	edit(t, dir, "t/bad.yaml", testplatform.FailingImage, testplatform.PassingImage)
	contains(t, p.run(t, 0, "test", "--only", "t/[bg]*").stdout, "Job tested/later", "4 passed, 0 failed, 0 skipped.")
	contains(t, p.run(t, 1, "test", "--only", "t/slow.yaml", "--set", "tested.slow=false").failure(),
		"--only t/slow.yaml names no package")
}

func (p platform) testTestObjects(t *testing.T) {
	dir := declare(t, newPackage(t, "kept"), "tests: [t.yaml]")
	needs := func(configMap, image string) {
		write(t, dir, "-- t.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: "+configMap+"}}\n"+job("one", image))
	}
	uid := func(object string) string { return p.Field(t, object, "{.metadata.uid}") }

	needs("input", testplatform.PassingImage)
	p.run(t, 0, "test", "-p", dir, "--keep")
	first := uid("Job kept/one")
	equal(t, "the test's ConfigMap is kept", p.Exists(t, "ConfigMap kept/input"), true)

	// What is left of a test that has passed is not taken for this one's outcome.
	needs("input", testplatform.FailingImage)
	p.run(t, 1, "test", "-p", dir, "--keep")
	equal(t, "the Job is the first", uid("Job kept/one") == first, false)

	deployed := uid("ConfigMap kept/a")
	needs("a", testplatform.PassingImage)
	contains(t, p.run(t, 1, "test", "-p", dir).failure(), "making ConfigMap a: it exists, and no test has made it")
	equal(t, "the package's own ConfigMap", uid("ConfigMap kept/a"), deployed)

	write(t, dir, "-- t.yaml --\n"+job("endless", "endless"))
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		testplatform.Eventually(t, "the test has a pod", func() bool {
			return p.Field(t, "Job kept/endless", "{.status.active}") == "1"
		})
	}()
	printed := p.runUntil(ctx, t, 130, "test", "-p", dir, "-o", "json")
	contains(t, outcomes(t, printed)["Job kept/endless"], "skipped")
	p.awaitGone(t, "Job kept/endless")
}
