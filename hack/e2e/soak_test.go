//go:build e2e

package e2e

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestSoak kills commands at random moments and runs each again, with random edits in between.
// SOAK_KILLS is the least number of kills. SOAK_SEED repeats the edits, and the moments as shares of a run's length.
func TestSoak(t *testing.T) {
	seed, wanted := numberFromEnv(t, "SOAK_SEED", rand.IntN(1e9)), numberFromEnv(t, "SOAK_KILLS", 30)
	t.Logf("SOAK_SEED=%d SOAK_KILLS=%d", seed, wanted)
	c := newCluster(t, "e2e-soak", "19243")
	c.try(t, "delete", c.name, "--force").ok(t) // one that E2E_KEEP has left
	k := newKiller(c, rand.New(rand.NewPCG(uint64(seed), 1)))
	edits := rand.New(rand.NewPCG(uint64(seed), 2))
	strayVolumes := danglingVolumes(t)

	// A cluster costs a minute, so each is the scene of half the kills.
	for k.total() < wanted || k.kills["delete"] == 0 {
		pkg := newSoakPackage(t)
		k.interrupt(t, "first create", c.createArgs("--core-only", "-p", pkg.dir)...)
		checkPlatform := c.rememberPlatform(t)
		// The last kill is that of delete.
		for goal := min(k.total()+wanted/2, wanted-1); k.total() < goal; {
			k.round(t, pkg, edits, checkPlatform)
		}
		k.interrupt(t, "delete", "delete", c.name)
		c.checkNoLeftovers(t, strayVolumes)
	}
	c.create(t, "--core-only", "-p", newSoakPackage(t).dir)
	c.rememberPlatform(t)
	t.Logf("%d kills: %v", k.total(), k.kills)
}

func numberFromEnv(t *testing.T, name string, standard int) int {
	t.Helper()
	number, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(standard)))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return number
}

// rememberPlatform requires a healthy platform with a soakPackage. The function that it returns requires that again,
// with the same data and passwords. Without the package installed, that leaves out the package's own Secrets.
func (c *cluster) rememberPlatform(t *testing.T) func(installed bool) {
	t.Helper()
	corePasswords := func() string { return c.secret(t, "argocd").Password + c.secret(t, "gitea").Password }
	generatedPasswords := func() string {
		return c.field(t, soakNamespace, "secret/admin", ".data.password") +
			c.field(t, soakNamespace, "secret/bot", ".data.password")
	}
	data, core, generated := c.awaitData(t, soakNamespace, "data"), corePasswords(), generatedPasswords()
	check := func(installed bool) {
		t.Helper()
		c.idp(t, "status")
		c.checkKept(t, data)
		c.checkLogins(t, c.url("argocd"), c.url("gitea"))
		equal(t, "the core's passwords are the same", corePasswords() == core, true)
		if installed {
			equal(t, "the generated passwords are the same", generatedPasswords() == generated, true)
		}
		// Later steps would only repeat the failure, and bury the step that caused it.
		if t.Failed() {
			t.FailNow()
		}
	}
	check(true)
	return check
}

// checkNoLeftovers requires that the engine and the kubeconfig hold nothing of a deleted cluster.
func (c *cluster) checkNoLeftovers(t *testing.T, strayVolumes []string) {
	t.Helper()
	containers := exec.Command(engine(), "ps", "-a", "-q", "--filter", "label=io.x-k8s.kind.cluster="+c.name)
	equal(t, "the list of the cluster's containers", run(t, containers).ok(t).stdout, "")
	for _, volume := range danglingVolumes(t) {
		if !slices.Contains(strayVolumes, volume) {
			t.Errorf("the engine's volume %s was left behind", volume)
		}
	}
	kubeconfig, err := os.ReadFile(strings.TrimPrefix(c.env[0], "KUBECONFIG="))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the cluster's context in the kubeconfig", bytes.Contains(kubeconfig, []byte("kind-"+c.name)), false)
}

// danglingVolumes lists the engine's volumes that no container has.
func danglingVolumes(t *testing.T) []string {
	t.Helper()
	return strings.Fields(run(t, exec.Command(engine(), "volume", "ls", "-q", "--filter", "dangling=true")).ok(t).stdout)
}

// killer kills a cluster's commands. Its maps go by the kind of run, such as sync or first create.
type killer struct {
	cluster *cluster
	moments *rand.Rand
	// lengths say how long the next run is expected to take.
	lengths map[string]time.Duration
	kills   map[string]int
}

func newKiller(c *cluster, moments *rand.Rand) *killer {
	// These guesses are short, so that the first kills hit. Measured lengths then take their place.
	return &killer{cluster: c, moments: moments, kills: map[string]int{}, lengths: map[string]time.Duration{
		"first create": 30 * time.Second, "delete": 500 * time.Millisecond,
		"create": 2 * time.Second, "sync": 2 * time.Second, "package remove": 2 * time.Second,
	}}
}

func (k *killer) total() (sum int) {
	for _, count := range k.kills {
		sum += count
	}
	return sum
}

// round deploys an edit with sync and one with create, then removes the package and brings it back.
func (k *killer) round(t *testing.T, pkg *soakPackage, edits *rand.Rand, checkPlatform func(installed bool)) {
	t.Helper()
	c := k.cluster
	deploy := func(command string) {
		k.interrupt(t, command, c.limited(command, "-p", pkg.dir)...)
		checkPlatform(true)
		equal(t, "the deployed edit", c.field(t, soakNamespace, "configmap/edits", ".data.value"), strconv.Itoa(pkg.edits))
	}
	for _, command := range []string{"sync", "create"} {
		pkg.edit(t, edits)
		deploy(command)
	}
	k.interrupt(t, "package remove", c.limited("package", "remove", pkg.name)...)
	checkPlatform(false)
	equal(t, "the removed package's object", c.exists(t, soakNamespace, "configmap/edits"), false)
	deploy("sync")
}

// interrupt kills a command at a random moment, then requires that the same command succeeds.
// A command that ends before its moment must have succeeded, and does not count as a kill.
func (k *killer) interrupt(t *testing.T, kind string, args ...string) {
	t.Helper()
	moment := time.Duration(k.moments.Float64() * float64(k.lengths[kind])).Round(time.Millisecond)
	began := time.Now()
	first := k.cluster.start(t, args...)
	timer := time.AfterFunc(moment, func() { _ = first.command.Process.Kill() }) // it may just have ended
	ended := first.finish(t)
	timer.Stop()
	if first.command.ProcessState.Exited() {
		t.Logf("%s ended before its kill at %s", kind, moment)
		ended.ok(t)
	} else {
		k.kills[kind]++
		lines := strings.Split(strings.TrimSpace(ended.stderr), "\n")
		t.Logf("kill %d: %s at %s, after %q", k.total(), kind, moment, lines[len(lines)-1])
		k.cluster.try(t, args...).ok(t)
	}
	// Runs of one kind differ with the edit, so the last one counts for half.
	k.lengths[kind] = (k.lengths[kind] + time.Since(began)) / 2
}
