package diagnose

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestConditionsOfCrossplaneResources(t *testing.T) {
	for conditions, want := range map[string][]string{
		`{"type": "Installed", "status": "False", "reason": "UnpackingPackage",
		  "message": "cannot unpack package: not found"},
		 {"type": "Healthy", "status": "Unknown", "reason": "UnknownPackageRevisionHealth"}`: {
			"Installed is False (UnpackingPackage): cannot unpack package: not found",
			"Healthy is Unknown (UnknownPackageRevisionHealth)"},
		`{"type": "Ready", "status": "True", "reason": "Available"},
		 {"type": "Synced", "status": "False", "reason": "ReconcileError", "message": "no credentials"}`: {
			"Synced is False (ReconcileError): no credentials"},
		``: nil,
	} {
		var object unstructured.Unstructured
		err := object.UnmarshalJSON([]byte(`{"kind": "Any", "status": {"conditions": [` + conditions + `]}}`))
		if err != nil {
			t.Fatal(err)
		}
		if got := Conditions(&object); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestReportPutsCausesFirstAndKeepsEscapeCodesOut(t *testing.T) {
	crashed := Finding{Text: "crashed", Kind: Cause, Details: []string{"a\x1b[2Jb"}}
	got := Findings{{Text: "slow", Kind: Starting}, {Text: "web", Below: []Finding{crashed}}}.Report("")
	if want := "web\n  crashed\n    | a [2Jb\nslow\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
