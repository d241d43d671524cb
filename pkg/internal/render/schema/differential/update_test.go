package differential

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/schema"
)

// testUpdate creates the seeds, and applies each valid mutation over its own.
func testUpdate(t *testing.T, s *server, crds, seeds []object, mutations []mutation) {
	checker := schema.New(s.version)
	for _, crd := range crds {
		must(t, checker.AddCRD(document(crd)).Err())
	}
	live := map[string][]byte{}
	for _, seed := range seeds {
		created := s.create(t.Context(), seed, false)
		must(t, created.err)
		live[jsonOf(seed)] = created.body
		if seed["kind"] == "PersistentVolumeClaim" {
			bind := []byte(`{"status": {"phase": "Bound", "capacity": {"storage": "1Gi"}}}`)
			request := s.client.RESTClient().Patch(types.MergePatchType).Body(bind)
			must(t, s.send(t.Context(), request, seed, false, document(seed).Name(), "status").err)
		}
	}

	var applied, refused int
	for _, m := range mutations {
		old, updated := document(m.seed), document(m.object)
		sameObject := old.Identity("") == updated.Identity("") && yamldoc.Get(updated.Node, "metadata", "uid") == nil
		// Argo CD does not patch a binding, but makes it anew.
		if !sameObject || len(checker.Check(updated)) > 0 || strings.HasSuffix(old.Kind(), "RoleBinding") {
			continue
		}
		kind, patch, err := applyPatch(m, live[jsonOf(m.seed)])
		if err != nil {
			continue // Nor could kubectl apply it, as when a list's item lacks the key that merges it.
		}
		applied++
		theirs := s.send(t.Context(), s.client.RESTClient().Patch(kind).Body(patch), m.object, true, old.Name()).err
		ours := checker.CheckUpdate(old, updated)
		if len(ours) > 0 && theirs == nil || len(ours) == 0 && onlyImmutable(theirs) {
			t.Errorf("the verdicts differ after %q\nserver: %v\nours: %v\n%s", m.changes, theirs, ours.Err(), jsonOf(m.object))
		} else if len(ours) > 0 {
			refused++
		}
	}
	t.Logf("%d updates: both refuse %d", applied, refused)
	if refused < applied/20 || refused == 0 {
		t.Error("too few updates were refused to show much")
	}
}

// onlyImmutable reports whether the server refused an update for that reason alone.
// An update can also be invalid, when it clashes with a default that was stored earlier.
func onlyImmutable(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) || !apierrors.IsInvalid(err) {
		return false
	}
	immutable := regexp.MustCompile(`immutable|may not change|updates to .* forbidden|can ?not be (less|changed)`)
	return !slices.ContainsFunc(status.Status().Details.Causes, func(cause metav1.StatusCause) bool {
		return !immutable.MatchString(cause.Message)
	})
}

// applyPatch returns what kubectl apply would send.
func applyPatch(m mutation, live []byte) (types.PatchType, []byte, error) {
	old, updated := []byte(jsonOf(m.seed)), []byte(jsonOf(m.object))
	typed, err := scheme.Scheme.New((&unstructured.Unstructured{Object: m.object}).GroupVersionKind())
	if err != nil {
		patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(old, updated, live)
		return types.MergePatchType, patch, err
	}
	lookup, err := strategicpatch.NewPatchMetaFromStruct(typed)
	if err != nil {
		return "", nil, err
	}
	patch, err := strategicpatch.CreateThreeWayMergePatch(old, updated, live, lookup, true)
	return types.StrategicMergePatchType, patch, err
}
