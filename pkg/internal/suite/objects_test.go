package suite

import (
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestAKindThatIsNotServedYetIsWaitedFor(t *testing.T) {
	probes := schema.GroupResource{Group: "a.test", Resource: "probes"}
	unserved := apierrors.NewGenericServerResponse(http.StatusNotFound, "POST", probes, "", "", 0, true)
	if !mayPass(unserved) || mayPass(apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "absent")) {
		t.Error("only the kind should be waited for, and not a namespace")
	}
}
