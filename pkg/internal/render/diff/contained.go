package diff

import (
	"reflect"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

// Touches reports whether an Application of a name has changed.
func (c *Comparison) Touches(name string) bool {
	return slices.ContainsFunc(c.pairs, func(p *pair) bool {
		return (p.definition != nil || len(p.edits) > 0) && p.owner().Name == name
	})
}

// IsContained reports whether the change can be judged without the Applications that it does not reach: it adds
// and removes nothing, and leaves alone whatever another object could refer to or collide with.
func (c *Comparison) IsContained() bool {
	for _, p := range c.pairs {
		if e := p.definition; e != nil && (e.change() != Changed || e.after.id.Kind == SetKind || !onlySourcesDiffer(e)) {
			return false
		}
		if above := p.parent; above != nil && above.definition != nil { // which may have its Secrets' values
			return false
		}
		if slices.ContainsFunc(p.edits, func(e *edit) bool { return e.change() != Changed || !offersTheSame(e) }) {
			return false
		}
	}
	return true
}

func onlySourcesDiffer(e *edit) bool {
	rest := func(o *object) any {
		spec, _ := o.data()["spec"].(map[string]any)
		delete(spec, "source")
		delete(spec, "sources")
		return spec
	}
	return reflect.DeepEqual(rest(e.before), rest(e.after))
}

// offersTheSame reports whether an object of a common kind keeps the labels, ports and keys that others find it by.
func offersTheSame(e *edit) bool {
	common := []string{
		"/ConfigMap", "/Secret", "/Pod", "apps/Deployment", "apps/StatefulSet", "apps/DaemonSet", "batch/Job",
		"batch/CronJob",
		"networking.k8s.io/Ingress", "autoscaling/HorizontalPodAutoscaler", "policy/PodDisruptionBudget",
	}
	id := e.after.id
	if !slices.Contains(common, id.Group+"/"+id.Kind) || strings.HasPrefix(id.Name, "argocd") ||
		load.SecretType(e.after.Document) != "" {
		return false
	}
	offers := func(o *object) (all []string) {
		for _, line := range linesOf(o.data()) {
			field, _, _ := strings.Cut(line.place, "\n")
			if strings.HasPrefix(field, ".data") || strings.HasPrefix(field, ".binaryData") {
				all = append(all, field)
			} else if slices.ContainsFunc([]string{".labels", ".ports", ".volumeClaimTemplates"},
				func(key string) bool { return strings.Contains(field, key) }) {
				all = append(all, field+line.Text)
			}
		}
		return slices.Compact(all)
	}
	return slices.Equal(offers(e.before), offers(e.after))
}
