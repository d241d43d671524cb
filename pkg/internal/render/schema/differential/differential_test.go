package differential

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/cli"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
)

func TestMain(m *testing.M) {
	// To render packages, validate starts this executable again.
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		os.Exit(cli.Main())
	}
	os.Exit(m.Run())
}

func TestAgreesWithAPIServer(t *testing.T) {
	crds, seeds := read(t, "testdata/crds.yaml"), read(t, "testdata/seeds.yaml")
	s := startServer(t, crds)
	mutations := mutate(seeds, s.definitions(t),
		setting(t, "DIFFERENTIAL_MUTATIONS", 3000), uint64(setting(t, "DIFFERENTIAL_SEED", 1)))
	for _, seed := range seeds {
		must(t, s.create(t.Context(), seed, true).err)
		mutations = append(mutations, mutation{seed: seed, object: seed})
	}
	t.Run("Create", func(t *testing.T) { testCreate(t, s, crds, mutations) })
	t.Run("Update", func(t *testing.T) { testUpdate(t, s, crds, seeds, mutations) })
	t.Run("Discovery", func(t *testing.T) { testDiscovery(t, s) })
}

func testCreate(t *testing.T, s *server, crds []object, mutations []mutation) {
	objects := make([]object, len(mutations))
	for i, m := range mutations {
		text := strings.ReplaceAll(jsonOf(m.object), "seed", fmt.Sprint("m", i))
		must(t, kjson.UnmarshalCaseSensitivePreserveInts([]byte(text), &objects[i]))
	}
	found := validate(t, s.version, slices.Concat(objects, crds))

	// No check without a cluster can know its other objects, or its ranges of addresses.
	aboutTheCluster := regexp.MustCompile(
		`is forbidden: .*(found|RuntimeClass|PriorityClass)|failed to allocate IP|not configured (on this|for dual)`)
	var refused, dropping, lacking int
	kinds := map[any]bool{}
	for i, o := range objects {
		kinds[mutations[i].seed["kind"]] = true
		ours := found[i]
		// A dry run does not look at the range of a node port.
		dryRun := o["kind"] != "Service" || count(ours, schema.RuleClusterSetting) == 0
		theirs := s.create(t.Context(), o, dryRun)
		if theirs.err == nil && document(o).Name() == "" && o["kind"] == "LimitRange" {
			theirs.err = errors.New("the server makes up a name for this kind, but kubectl apply needs one")
		}
		// The server has its default flags, so it refuses what only other flags allow.
		weRefuse := ours.Err() != nil || count(ours, schema.RuleClusterSetting) > 0
		differ := func(what string) {
			t.Errorf("%s after %q\nserver: %v, with %d unknown fields\nvalidate: %v\n%s",
				what, mutations[i].changes, theirs.err, theirs.unknownFields, []problem.Problem(ours), jsonOf(o))
		}
		switch {
		case theirs.err != nil && aboutTheCluster.MatchString(theirs.err.Error()):
			lacking++
		case weRefuse != (theirs.err != nil):
			differ("the verdicts differ")
		case weRefuse:
			refused++
			if !sameField(theirs.err, ours) {
				differ("the reasons differ")
			}
		case theirs.unknownFields != count(ours, schema.RuleUnknownField):
			differ("the warnings differ")
		case theirs.unknownFields > 0:
			dropping++
		}
	}
	t.Logf("Kubernetes %s, %d objects of %d kinds: both refuse %d, and warn of unknown fields in %d more",
		s.version, len(objects)-lacking, len(kinds), refused, dropping)
	if refused < len(objects)/4 || refused > len(objects)*3/4 || dropping == 0 || lacking > len(objects)/100 {
		t.Error("the mutations are too one-sided to show much")
	}
}

// sameField reports whether we blame a field that the server blames. Each version words its reasons differently.
func sameField(err error, ours problem.List) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || !apierrors.IsInvalid(err) || status.Status().Details == nil {
		return true
	}
	for _, cause := range status.Status().Details.Causes {
		last := cause.Field[strings.LastIndex(cause.Field, ".")+1:]
		if strings.Contains(ours.Error(), strings.TrimSuffix(last, "<nil>")+": ") {
			return true
		}
	}
	return false
}

const application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: mutations}
spec:
  project: default
  destination: {name: in-cluster, namespace: default}
  source: {repoURL: "cnoe://manifests", path: .}
`

// validate runs the command on a package with a file for each object, and returns the problems of each.
func validate(t *testing.T, kubeVersion string, objects []object) []problem.List {
	t.Helper()
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "manifests"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "app.yaml"), []byte(application), 0o600))
	for i, o := range objects {
		text, err := yaml.Marshal(o)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, "manifests", fmt.Sprint(i, ".yaml")), text, 0o600))
	}
	var stdout, stderr strings.Builder
	args := []string{"validate", "--offline", "--core-only", "--kube-version", kubeVersion, "-o", "json", "-p", dir}
	cli.Run(t.Context(), args, cli.Streams{Out: &stdout, Err: &stderr})
	var verdict struct{ Problems problem.List }
	if err := json.Unmarshal([]byte(stdout.String()), &verdict); err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	found := make([]problem.List, len(objects))
	for _, p := range verdict.Problems {
		i, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(p.File), ".yaml"))
		if err == nil {
			found[i] = append(found[i], p)
		}
		if p.Severity == problem.Error && (err != nil || p.Line == 0) {
			t.Fatalf("an error is at no line of an object: %v", p)
		}
	}
	return found
}

func count(problems problem.List, rule string) int {
	return len(slices.DeleteFunc(slices.Clone(problems), func(p problem.Problem) bool { return p.Rule != rule }))
}

func read(t *testing.T, file string) (objects []object) {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	docs, problems := yamldoc.Decode(file, text)
	must(t, problems.Err())
	for _, doc := range docs {
		objects = append(objects, doc.Unstructured().Object)
	}
	return objects
}

func document(o object) yamldoc.Document { return yamldoc.Document{Node: yamldoc.NodeOf(o)} }

func setting(t *testing.T, name string, otherwise int) int {
	t.Helper()
	if os.Getenv(name) == "" {
		return otherwise
	}
	value, err := strconv.Atoi(os.Getenv(name))
	must(t, err)
	return value
}
