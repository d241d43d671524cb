package volumes

import (
	"context"
	"encoding/json"
	"maps"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

const (
	// keepAnnotation makes Argo CD leave a resource behind when it deletes an Application.
	keepAnnotation    = "helm.sh/resource-policy"
	compareAnnotation = "argocd.argoproj.io/compare-options"
	// undoAnnotation has, as a patch, what the marks were written over.
	undoAnnotation = "idpbuilder.dev/unmark"
)

// marks returns the annotations that guard an object, given its own. Argo CD takes the first of two like options.
func marks(own map[string]*string) map[string]string {
	before := func(mark, key string) string { return strings.TrimSuffix(mark+","+ptr.Deref(own[key], ""), ",") }
	return map[string]string{
		keepAnnotation: "keep",
		// Argo CD deletes by its own cache of the cluster, which lags. Delete=confirm, which the annotation above
		// overrules, is the one mark that shows in an Application's status, and so proves that the cache has them all.
		argocd.OptionsAnnotation: before("Prune=false,Delete=confirm", argocd.OptionsAnnotation),
		// What is kept does not hold its Application out of sync.
		compareAnnotation: before("IgnoreExtraneous", compareAnnotation),
	}
}

// ownAnnotations returns what an object would have in place of the marks. Nil stands for no annotation.
func ownAnnotations(live map[string]string) map[string]*string {
	var undo map[string]*string
	_ = json.Unmarshal([]byte(live[undoAnnotation]), &undo) // an object with no marks has none
	written, own := marks(undo), map[string]*string{}
	// An earlier release marked only for the length of a removal, with this option.
	_, present := undo[compareAnnotation]
	if undo != nil && !present {
		written[argocd.OptionsAnnotation], written[compareAnnotation] = "Prune=confirm", ""
	}
	for key, mark := range written {
		own[key] = undo[key]
		// A sync puts a manifest's own value back over a mark.
		if value, ok := live[key]; ok && (undo == nil || value != mark) {
			own[key] = &value
		}
	}
	return own
}

// changes returns the annotations that a holder lacks, and nil for those that it should lose.
func changes(h holder) kube.Fields {
	live := h.object.GetAnnotations()
	own := ownAnnotations(live)
	wanted := map[string]*string{undoAnnotation: nil}
	if maps.Copy(wanted, own); h.guarded {
		for key, mark := range marks(own) {
			wanted[key] = &mark
		}
		undo, _ := json.Marshal(own) // strings cannot fail
		wanted[undoAnnotation] = new(string(undo))
	}
	if h.pkg != "" {
		wanted[packageAnnotation] = &h.pkg
		wanted[originAnnotation] = new(strings.TrimSpace(string(h.object.GetUID()) + " " + h.maker.Kind + " " + h.maker.Name))
	}
	if h.orphaned { // or else the next Application of that name would prune it
		wanted[argocd.TrackingAnnotation] = nil
	}
	patch := kube.Fields{}
	for key, value := range wanted {
		if now, ok := live[key]; ok != (value != nil) || ok && now != *value {
			patch[key] = value
		}
	}
	return patch
}

// mark brings the annotations of each holder into line, and frees the claims whose owners are about to go.
func mark(ctx context.Context, client *kube.Client, all []holder) error {
	for _, h := range all {
		metadata := kube.Fields{}
		if patch := changes(h); len(patch) > 0 {
			metadata["annotations"] = patch
		}
		if h.ownerLeaves {
			metadata["ownerReferences"] = nil
		}
		if len(metadata) == 0 {
			continue
		}
		if h.orphaned { // another Application may be adopting it at this moment
			metadata["resourceVersion"] = h.object.GetResourceVersion()
		}
		if _, err := client.Patch(ctx, h.ref, kube.Fields{"metadata": metadata}); err != nil {
			return err
		}
	}
	return nil
}
