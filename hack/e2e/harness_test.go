//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

const (
	busybox   = "docker.io/library/busybox:1.37.0"
	curlImage = "docker.io/curlimages/curl:8.16.0"
	// root is the checkout, where every command runs.
	root = "../.."
)

// cluster is one platform, with a kubeconfig and a cache of its own.
type cluster struct {
	name, port string
	env        []string
}

// newCluster names a cluster that does not exist yet, and deletes it when the test ends.
// With E2E_KEEP=1 it is left running, and one that was left is used again.
func newCluster(t *testing.T, name, port string) *cluster {
	t.Helper()
	dir := t.TempDir()
	c := &cluster{
		name: name, port: port,
		env: []string{"KUBECONFIG=" + filepath.Join(dir, "kubeconfig"), "IDPBUILDER_CORE_ONLY="},
	}
	if os.Getenv("E2E_KEEP") == "" {
		c.try(t, "delete", name, "--force").ok(t)
		t.Cleanup(func() { c.try(t, "delete", name, "--force").ok(t) })
	}
	return c
}

// need builds the named stand-ins, on the testbed.
func need(t *testing.T, names ...string) {
	t.Helper()
	if onTestbed() {
		run(t, exec.Command(os.Getenv("IDP_TESTBED"), append([]string{"need"}, names...)...)).ok(t)
	}
}

func onTestbed() bool { return os.Getenv("IDP_TESTBED") != "" }

func engine() string { return cmp.Or(os.Getenv("KIND_EXPERIMENTAL_PROVIDER"), "docker") }

type result struct {
	command, stdout, stderr string
	code                    int
}

func run(t *testing.T, command *exec.Cmd) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr, command.Dir = &stdout, &stderr, cmp.Or(command.Dir, root)
	err := command.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return result{strings.Join(command.Args, " "), stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func (r result) exits(t *testing.T, code int) result {
	t.Helper()
	if r.code != code {
		t.Fatalf("%s: exit code %d, want %d\n%s\n%s", r.command, r.code, code, r.stdout, r.stderr)
	}
	return r
}

func (r result) ok(t *testing.T) result {
	t.Helper()
	return r.exits(t, 0)
}

// failure returns the final error message, without the progress before it.
func (r result) failure() string {
	_, message, _ := strings.Cut("\n"+r.stderr, "\nerror: ")
	return message
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func (c *cluster) command(args ...string) *exec.Cmd {
	command := exec.Command("bin/idpbuilder", args...)
	command.Dir, command.Env = root, append(os.Environ(), c.env...)
	return command
}

// try runs idpbuilder with exactly these arguments.
func (c *cluster) try(t *testing.T, args ...string) result {
	t.Helper()
	return run(t, c.command(args...))
}

// idp runs an idpbuilder command on this cluster, and expects success.
func (c *cluster) idp(t *testing.T, args ...string) string {
	t.Helper()
	return c.try(t, append(args, "--name", c.name)...).ok(t).stdout
}

func (c *cluster) createArgs(args ...string) []string {
	return append([]string{"create", "--name", c.name, "--port", c.port, "--timeout", "10m"}, args...)
}

type application struct{ Name, Kind, Package, State, Sync, Health, Revision, Message string }

type outcome struct {
	Outcome, Error string
	URLs           []struct{ Name, URL string }
	Applications   []application
	Steps          []struct {
		Name    string
		Seconds float64
	}
}

// create runs create, and expects success.
func (c *cluster) create(t *testing.T, args ...string) outcome {
	t.Helper()
	return decode[outcome](t, c.try(t, c.createArgs(append(args, "-o", "json")...)...).ok(t).stdout)
}

// The programs that earlier releases were built as, and the variables that name others.
func firstRelease() string { return cmp.Or(os.Getenv("E2E_OLD_BINARY"), "bin/idpbuilder-format-1") }
func latestRelease() string {
	return cmp.Or(os.Getenv("E2E_RELEASED_BINARY"), "bin/idpbuilder-60b084f")
}

// createWith is create by another program.
func (c *cluster) createWith(t *testing.T, program string, args ...string) {
	t.Helper()
	command := exec.Command(program, c.createArgs(args...)...)
	command.Env = append(os.Environ(), c.env...)
	run(t, command).ok(t)
}

func (o outcome) app(t *testing.T, name string) application {
	t.Helper()
	for _, app := range o.Applications {
		if app.Name == name {
			return app
		}
	}
	t.Fatalf("no Application %s in %+v", name, o.Applications)
	return application{}
}

// onNode runs a command in the control plane's container.
func (c *cluster) onNode(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, engine(), append([]string{"exec", "-i", c.name + "-control-plane"}, args...)...)
	command.Stdin = strings.NewReader(stdin)
	return run(t, command)
}

// kubectl runs the node's own kubectl, and expects success.
func (c *cluster) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return strings.TrimSpace(c.onNode(t, "", append([]string{"kubectl"}, args...)...).ok(t).stdout)
}

func (c *cluster) apply(t *testing.T, manifests string) {
	t.Helper()
	c.onNode(t, manifests, "kubectl", "apply", "--server-side", "--force-conflicts", "-f", "-").ok(t)
}

// field reads a JSONPath, without its braces, from an object such as deployment/web.
func (c *cluster) field(t *testing.T, namespace, object, path string) string {
	t.Helper()
	return c.kubectl(t, "get", "-n", namespace, object, "-o", "jsonpath={"+path+"}")
}

func (c *cluster) exists(t *testing.T, namespace, object string) bool {
	t.Helper()
	return c.kubectl(t, "get", "-n", namespace, object, "--ignore-not-found", "-o", "name") != ""
}

// inPod runs a shell script in a pod of the image, which has the platform's CA at /ca/ca.crt.
// The pod stays for later calls.
func (c *cluster) inPod(t *testing.T, image, script string) result {
	t.Helper()
	name, _, _ := strings.Cut(filepath.Base(image), ":")
	if !c.exists(t, "default", "pod/"+name) {
		c.apply(t, `{apiVersion: v1, kind: Pod, metadata: {name: `+name+`, namespace: default}, `+
			`spec: {terminationGracePeriodSeconds: 0,
  volumes: [{name: ca, secret: {secretName: idpbuilder-cert}}],
  containers: [{name: shell, image: "`+image+`", command: [sleep, "86400"], `+
			`volumeMounts: [{name: ca, mountPath: /ca}]}]}}`)
	}
	c.kubectl(t, "wait", "-n", "default", "--for=condition=Ready", "--timeout=3m", "pod/"+name)
	return c.onNode(t, "", "kubectl", "exec", "-n", "default", name, "--", "sh", "-ec", script)
}

// write puts the files of a txtar archive in dir, and returns dir.
func write(t *testing.T, dir, archive string) string {
	t.Helper()
	for _, file := range txtar.Parse([]byte(archive)).Files {
		name := filepath.Join(dir, file.Name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, file.Data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// eventually waits for something that idpbuilder does not wait for.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	within(t, 2*time.Minute, what, done)
}

func within(t *testing.T, limit time.Duration, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
