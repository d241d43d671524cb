package integration

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/hack/testplatform"
	"github.com/idpbuilder/idpbuilder/pkg/cli"
)

func TestMain(m *testing.M) {
	// To render packages, a run starts this executable again.
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		os.Exit(cli.Main())
	}
	// A run looks up the platform's host, and no test may depend on the machine's name server.
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("the tests have no name server")
	}}
	os.Exit(m.Run())
}

// TestPlatform shares one platform among its parts. Each starts with no package, and can be run alone.
func TestPlatform(t *testing.T) {
	p := platform{testplatform.Start(t)}
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		t.Setenv(name, "")
	}
	t.Setenv("KUBECONFIG", p.Kubeconfig)
	omits(t, p.run(t, 0, "create", "--core-only").stderr, "warning")

	for _, part := range []struct {
		name string
		test func(*testing.T)
	}{
		{"CreateAndEdit", p.testCreateAndEdit},
		{"ZonesAndAccounts", p.testZonesAndAccounts},
		{"SuppliedSecrets", p.testSuppliedSecrets},
		{"RememberedValues", p.testRememberedValues},
		{"CoreDrift", p.testCoreDrift},
		{"DirectoriesWithoutExec", p.testDirectoriesWithoutExec},
		{"LiveDiff", p.testLiveDiff},
		{"Requirements", p.testRequirements},
		{"RejectedChange", p.testRejectedChange},
		{"ForeignCommit", p.testForeignCommit},
		{"CrashAfterReadiness", p.testCrashAfterReadiness},
		{"ChangeNotRunning", p.testChangeNotRunning},
		{"DeadLinks", p.testDeadLinks},
		{"TestOutcomes", p.testTestOutcomes},
		{"TestObjects", p.testTestObjects},
		{"GeneratedProgress", p.testGeneratedProgress},
		{"ParkedSync", p.testParkedSync},
		{"RefusedRequests", p.testRefusedRequests},
		{"EditsLoseNoData", p.testEditsLoseNoData},
		{"EmptiedApplication", p.testEmptiedApplication},
		{"VolumesOfRemovedPackage", p.testVolumesOfRemovedPackage},
		{"StalledController", p.testStalledController},
		{"InterruptedRemoval", p.testInterruptedRemoval},
		{"BrokenPackage", p.testBrokenPackage},
		{"HungRemoval", p.testHungRemoval},
		{"ReplacedCoreObject", p.testReplacedCoreObject},
		{"ReplacedCorefile", p.testReplacedCorefile},
	} {
		chosen := false
		t.Run(part.name, func(t *testing.T) {
			chosen = true
			part.test(t)
		})
		if chosen { // If this fails, so would every later part.
			p.run(t, 0, "create", "--prune", "--delete-volumes")
		}
	}
	t.Run("Uninstall", p.testUninstall)
}

type platform struct{ *testplatform.Platform }

// result is what a command has printed.
type result struct{ stdout, stderr string }

// failure returns the message of the command's error.
func (r result) failure() string {
	_, message, _ := strings.Cut("\n"+r.stderr, "\nerror: ")
	return message
}

// impatient has a run that is meant to fail do so soon after it knows why.
const impatient = "--grace-period=300ms"

// run runs a command on the platform, and ends the test unless it exits with a code.
func (p platform) run(t *testing.T, code int, args ...string) result {
	t.Helper()
	return p.runUntil(t.Context(), t, code, args...)
}

// runUntil is run for a command that the end of a context interrupts.
func (p platform) runUntil(ctx context.Context, t *testing.T, code int, args ...string) result {
	t.Helper()
	args = append(slices.Clone(args), "--kube-context", testplatform.Context)
	if slices.Contains([]string{"create", "sync", "package"}, args[0]) {
		args = append(args, "--timeout=2m")
	}
	var stdout, stderr strings.Builder
	got := cli.Run(ctx, args, cli.Streams{Out: &stdout, Err: &stderr})
	t.Logf("idpbuilder %s\n%s%s", strings.Join(args, " "), &stderr, &stdout)
	if got != code {
		t.Fatalf("the exit code is %d, want %d", got, code)
	}
	// Every failure here has a cause that the run can know.
	omits(t, stderr.String(), "--timeout ran out")
	return result{stdout.String(), stderr.String()}
}

// sync deploys the packages in some directories, and returns what the run said.
func (p platform) sync(t *testing.T, dirs ...string) string {
	t.Helper()
	return p.run(t, 0, "sync", "-p", strings.Join(dirs, ",")).stderr
}

func (p platform) awaitGone(t *testing.T, object string) {
	t.Helper()
	testplatform.Eventually(t, object+" is gone", func() bool { return !p.Exists(t, object) })
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func omits(t *testing.T, text, unwanted string) {
	t.Helper()
	if strings.Contains(text, unwanted) {
		t.Errorf("%q is in:\n%s", unwanted, text)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
