package check

import (
	"encoding/json"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// checkApplying finds the objects that are valid, and that Argo CD still cannot apply, or not as was meant.
func checkApplying(apps []*application) (found findings) {
	for _, app := range apps {
		if !app.checked() || app.direct {
			continue
		}
		for _, o := range app.objects {
			found = append(found, checkAnnotations(o)...)
			if o.excluded {
				found.warnf("excluded-kind", o, nil, "is of a kind that Argo CD is set to pass over, so it is never applied")
			}
			if !o.applied {
				continue
			}
			isHook, replaced := len(o.hooks()) > 0, o.hasOption("Replace=true")
			if o.known && o.namespaced && o.ID.Namespace == "" && app.spec != nil && !isHook {
				found.errorf("no-namespace", o, nearest(o.Node, "metadata"),
					"has no namespace: give it one, or give its Application a spec.destination.namespace")
			}
			if name := yamldoc.Get(o.Node, "metadata", "generateName"); name != nil && o.ID.Name == "" && !isHook && !replaced {
				found.errorf("cannot-apply", o, name, "has only a generateName, which needs the annotation %s", hookAnnotation)
			}
			if !replaced && !o.hasOption("ServerSideApply=true") && outgrowsAnnotation(o) {
				found.errorf("cannot-apply", o, nil, "is larger than the 256 KiB of the annotation in which kubectl apply "+
					"keeps a copy: use the sync option ServerSideApply=true")
			}
		}
	}
	return found
}

func outgrowsAnnotation(o *object) bool {
	// The size in memory is much the larger, and costs little to find.
	if yamldoc.Size(o.Document) <= apivalidation.TotalAnnotationSizeLimitB {
		return false
	}
	text, err := json.Marshal(yamldoc.Value(o.Node))
	return err == nil && len(text) > apivalidation.TotalAnnotationSizeLimitB
}
