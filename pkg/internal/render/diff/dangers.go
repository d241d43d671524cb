package diff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// fewMoves is how many objects that move between two owners get a danger each. More share one.
const fewMoves = 5

// dangers finds them, and marks the edits that they are about.
func (c *Comparison) dangers(secrets *secrets) []Danger {
	dangers := []Danger{}
	for _, p := range c.pairs {
		add := func(kind string, e *edit, message string) {
			e.dangerous = true
			dangers = append(dangers,
				Danger{kind, printable(p.owner().Name), printable(e.object().id.String()), printable(message)})
		}
		if e := p.definition; e != nil && e.moves && p.before.Parent != nil { // Nothing prunes a root.
			add(MovedDanger, e, moving(e.after.id.String()+" moves", parentOf(p.before), parentOf(p.after)))
		}
		moves, order := map[*Owner][]*edit{}, []*Owner{}
		for _, e := range p.edits {
			if e.before == nil || e.before.owner != p.before {
				continue
			}
			if e.after == nil {
				if message := pruning(e.before, p.after); message != "" {
					add(PrunedDanger, e, message)
				}
				continue
			}
			for _, message := range c.refusals(e) {
				add(ImmutableDanger, e, secrets.hider(nil).text(message))
			}
			if to := e.after.owner; e.moves && !isHook(e.after) {
				if moves[to], e.dangerous = append(moves[to], e), true; len(moves[to]) == 1 {
					order = append(order, to)
				}
			}
		}
		for _, to := range order {
			if all := moves[to]; len(all) > fewMoves {
				what := fmt.Sprintf("%s and %d more objects move", all[0].after.id, len(all)-1)
				add(MovedDanger, all[0], moving(what, p.before.String(), to.String()))
				continue
			}
			for _, e := range moves[to] {
				add(MovedDanger, e, moving(e.after.id.String()+" moves", p.before.String(), to.String()))
			}
		}
	}
	dangers = append(dangers, c.findings(secrets)...)
	rank := []string{PrunedDanger, ImmutableDanger, FindingDanger, MovedDanger}
	slices.SortStableFunc(dangers,
		func(a, b Danger) int { return slices.Index(rank, a.Kind) - slices.Index(rank, b.Kind) })
	return dangers
}

func moving(what, from, to string) string {
	return fmt.Sprintf("%s from %s to %s, and may be deleted by the one before the other takes over", what, from, to)
}

// isHook reports whether Argo CD makes the object anew at each sync, and never prunes it.
func isHook(o *object) bool {
	helm := o.annotation("helm.sh/hook")
	return o.hasNoName() || o.annotation("argocd.argoproj.io/hook") != "" || helm != "" && helm != "crd-install"
}

// syncOption returns an option's value for an object: its own, or else its Application's.
func syncOption(o *object, application *Owner, name string) string {
	options := strings.Split(o.annotation("argocd.argoproj.io/sync-options"), ",")
	for _, item := range yamldoc.Items(yamldoc.Get(application.Definition.Node, "spec", "syncPolicy", "syncOptions")) {
		options = append(options, item.Value)
	}
	for _, option := range options {
		if value, found := strings.CutPrefix(strings.TrimSpace(option), name+"="); found {
			return value
		}
	}
	return ""
}

// refusals says which immutable fields an edit changes.
func (c *Comparison) refusals(e *edit) (messages []string) {
	if isHook(e.after) {
		return nil
	}
	outcome := "so the sync will fail"
	if syncOption(e.after, e.after.owner, "Replace") == "true" && syncOption(e.after, e.after.owner, "Force") == "true" {
		outcome = "so Argo CD will delete the object and make it again"
	}
	for _, fault := range c.schemas.CheckUpdate(e.before.Document, e.after.Document) {
		message := strings.TrimPrefix(fault.Message, e.after.Kind()+" "+e.after.Name()+": ")
		// The new value may be a whole pod, and the object's lines show it.
		message = regexp.MustCompile(`Invalid value: (\{.*\}|\[.*\]|"(\\.|[^"\\])*"|\S+): `).ReplaceAllString(message, "")
		messages = append(messages, fmt.Sprintf("%s: %s, %s", e.after.id, message, outcome))
	}
	if refusal := e.after.owner.Refusals[e.after.Node]; refusal != "" && len(messages) == 0 {
		messages = append(messages, fmt.Sprintf("%s: the cluster refuses the change (%s), %s", e.after.id, refusal, outcome))
	}
	return messages
}

// pruning says how an object that holds data or other objects is lost, if it is. Its owner is now after, or nil.
func pruning(o *object, after *Owner) string {
	loss := map[string]string{
		"/PersistentVolumeClaim": "its data", "/PersistentVolume": "its data", "/Namespace": "all that is in it",
		"apiextensions.k8s.io/CustomResourceDefinition": "every object of its kind",
	}[o.id.Group+"/"+o.id.Kind]
	retention := yamldoc.String(o.Node, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	if o.id.Group == "apps" && o.id.Kind == "StatefulSet" && retention == "Delete" {
		loss = "its claims"
	} else if o.id.Kind == "PersistentVolume" &&
		yamldoc.String(o.Node, "spec", "persistentVolumeReclaimPolicy") != "Delete" {
		loss = ""
	}
	switch owner := o.owner; {
	case loss == "" || isHook(o) || !owner.isArgos():
		return ""
	case after != nil && syncOption(o, after, "Prune") == "false":
		return ""
	case after != nil && prunesByItself(after) && syncOption(o, after, "Prune") != "confirm":
		return fmt.Sprintf("%s would be pruned by %s, with %s", o.id, owner, loss)
	case after != nil:
		return fmt.Sprintf("%s would be pruned, with %s, when someone has %s prune", o.id, loss, owner)
	case o.id.Kind == "CustomResourceDefinition" || syncOption(o, owner, "Delete") == "false" ||
		o.annotation("helm.sh/resource-policy") == "keep": // Argo CD leaves these when it deletes an Application.
		return ""
	case cascades(owner):
		return fmt.Sprintf("%s would be deleted along with %s, with %s", o.id, owner, loss)
	default:
		return fmt.Sprintf("%s would be deleted, with %s, if %s is removed with its resources", o.id, loss, owner)
	}
}

func prunesByItself(application *Owner) bool {
	automated := yamldoc.Get(application.Definition.Node, "spec", "syncPolicy", "automated")
	return yamldoc.Value(yamldoc.Get(automated, "prune")) == true &&
		yamldoc.Value(yamldoc.Get(automated, "enabled")) != false
}

func cascades(application *Owner) bool {
	finalizers := yamldoc.Items(yamldoc.Get(application.Definition.Node, "metadata", "finalizers"))
	return slices.ContainsFunc(finalizers, func(finalizer *yaml.Node) bool {
		return strings.HasPrefix(finalizer.Value, "resources-finalizer.argocd.argoproj.io")
	})
}
