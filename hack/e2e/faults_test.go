//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestFaults has a part for each way in which a run could lose data, give a false verdict or not be finished.
// The parts share one cluster, and each leaves it with the core alone.
func TestFaults(t *testing.T) {
	c := newCluster(t, "e2e-faults", "19143")
	const group = "quiet.example.com"
	widgets := newPackage(t, "widgets", "-- manifests/all.yaml --\n"+widgetCRD(group)+"---\n"+widget(group))
	first := c.try(t, c.createArgs("--core-only", "--prune", "-p", widgets)...).ok(t)
	t.Run("HealthyCreateIsQuiet", func(t *testing.T) {
		omits(t, first.stderr, "untolerated taint", "connection refused", "stays out of sync")
	})
	c.removeAllPackages(t)

	for _, fault := range []struct {
		name string
		test func(*testing.T)
	}{
		{"EditsLoseNoData", c.testEditsLoseNoData},
		{"EmptiedApplication", c.testEmptiedApplication},
		{"VolumesOfRemovedPackage", c.testVolumesOfRemovedPackage},
		{"StalledController", c.testStalledController},
		{"ForeignCommit", c.testForeignCommit},
		{"ForeignAccounts", c.testForeignAccounts},
		{"CrashAfterReadiness", c.testCrashAfterReadiness},
		{"ChangeNotRunning", c.testChangeNotRunning},
		{"DeadLinks", c.testDeadLinks},
		{"WavesOfChildren", c.testWavesOfChildren},
		{"ParkedSync", c.testParkedSync},
		{"InterruptedRemoval", c.testInterruptedRemoval},
		{"BrokenPackage", c.testBrokenPackage},
		{"HungRemoval", c.testHungRemoval},
		{"ReplacedCorefile", c.testReplacedCorefile},
		{"RebootInMidRun", c.testRebootInMidRun},
		{"StatusAfterReboot", c.testStatusAfterReboot},
	} {
		t.Run(fault.name, func(t *testing.T) {
			c.resetAfter(t)
			fault.test(t)
		})
	}
}

// resetAfter takes away every package, patch and new namespace when the test ends.
func (c *cluster) resetAfter(t *testing.T) {
	t.Helper()
	namespaces := func() []string { return strings.Fields(c.kubectl(t, "get", "namespaces", "-o", "name")) }
	before := namespaces()
	t.Cleanup(func() {
		c.removeAllPackages(t)
		added := slices.DeleteFunc(namespaces(), func(name string) bool { return slices.Contains(before, name) })
		if len(added) > 0 {
			c.kubectl(t, append([]string{"delete", "--wait=false", "--ignore-not-found"}, added...)...)
		}
	})
}

func (c *cluster) removeAllPackages(t *testing.T) {
	t.Helper()
	c.attempt(t, "create", "--prune", "--delete-volumes", "--patch=").ok(t)
}

// limited adds the cluster's name to a command line, and limits that suit small packages unless it has its own.
func (c *cluster) limited(args ...string) []string {
	args = append(slices.Clone(args), "--name", c.name)
	if !slices.Contains(args, "--timeout") {
		args = append(args, "--timeout", "2m")
	}
	if !slices.Contains(args, "--grace-period") {
		args = append(args, "--grace-period", "20s")
	}
	return args
}

// attempt runs create, sync or package remove on this cluster, and leaves the exit code to its caller.
func (c *cluster) attempt(t *testing.T, args ...string) result {
	t.Helper()
	return c.try(t, c.limited(args...)...)
}

// syncPackages runs sync for the packages in some directories.
func (c *cluster) syncPackages(t *testing.T, dirs ...string) result {
	t.Helper()
	return c.attempt(t, "sync", "-p", strings.Join(dirs, ","))
}

// failsEarly runs a command that must fail by itself, with a grace period that would outlast its timeout.
// It returns the error message.
func (c *cluster) failsEarly(t *testing.T, args ...string) string {
	t.Helper()
	message := c.attempt(t, append(args, "--grace-period", "10m", "--timeout", "30s")...).exits(t, 1).failure()
	omits(t, message, "--timeout")
	return message
}

// expect is exits for a test that can go on after a wrong exit code.
func (r result) expect(t *testing.T, code int) result {
	t.Helper()
	if r.code != code {
		t.Errorf("%s: exit code %d, want %d\n%s\n%s", r.command, r.code, code, r.stdout, r.stderr)
	}
	return r
}

// giteaAPI returns a function that calls Gitea's API as its administrator.
func (c *cluster) giteaAPI(t *testing.T) func(method, path, body string) page {
	t.Helper()
	client, admin := c.web(t), c.secret(t, "gitea")
	return func(method, path, body string) page {
		return fetch(client, method, c.url("gitea")+"/api/v1"+path, body,
			"Authorization", basic(admin.Username, admin.Password), "Content-Type", "application/json")
	}
}

// repositoryPath is the owner and name in Gitea of the directory manifests of an Application.
func (c *cluster) repositoryPath(app string) string {
	return "giteaAdmin/idpbuilder-" + c.name + "-" + app + "-manifests"
}

// childApplication is an Application for a folder of its parent's directory manifests, with more metadata.
func (c *cluster) childApplication(parent, name, metadata string) string {
	repository := "http://my-gitea-http.gitea.svc.cluster.local:3000/" + c.repositoryPath(parent) + ".git"
	return strings.NewReplacer("cnoe://manifests", repository, "namespace: argocd", "namespace: argocd, "+metadata).
		Replace(appYAML(name, "manifests", "path: "+name))
}

// smallPackage has one ConfigMap, in manifests/a.yaml.
func smallPackage(t *testing.T, name string) string {
	t.Helper()
	return newPackage(t, name, "-- manifests/a.yaml --\n"+configMap("a", "first"))
}

// webServer is a Deployment that is ready, and serves a page on port 8080, after some seconds.
func webServer(name, seconds string) string {
	script := "sleep " + seconds + "; echo served >/var/www/index.html; exec httpd -f -p 8080 -h /var/www"
	return deployment(name, shell("mkdir -p /var/www; "+script)+
		", readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}", "")
}

// editFile replaces every occurrence of a text, of which the file must have one.
func editFile(t *testing.T, dir, name, from, to string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil || !strings.Contains(string(text), from) {
		t.Fatalf("no %q in %s: %v", from, name, err)
	}
	write(t, dir, "-- "+name+" --\n"+strings.ReplaceAll(string(text), from, to))
}

func deleteFile(t *testing.T, dir, name string) {
	t.Helper()
	if err := os.Remove(filepath.Join(dir, name)); err != nil {
		t.Fatal(err)
	}
}

func omits(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("unwanted %q in:\n%s", part, text)
		}
	}
}

func matchesPattern(t *testing.T, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("nothing like %s in:\n%s", pattern, text)
	}
}

// finish waits for the process to end. The result has the progress that await has not read.
func (p *process) finish(t *testing.T) result {
	t.Helper()
	var stderr strings.Builder
	deadline := time.After(10 * time.Minute)
	for {
		select {
		case line, open := <-p.lines:
			if !open {
				return result{command: strings.Join(p.command.Args, " "), stderr: stderr.String(), code: p.wait()}
			}
			stderr.WriteString(line + "\n")
		case <-deadline:
			t.Fatalf("it did not end:\n%s", &stderr)
		}
	}
}
