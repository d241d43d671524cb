// Package diff compares what two revisions deploy, and finds what is dangerous in the step from one to the other.
package diff

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// The kinds of owner. The last two are not Argo CD's: idpbuilder applies their objects itself.
const (
	ApplicationKind = "Application"
	SetKind         = "ApplicationSet"
	PackageKind     = "Package"
	CoreKind        = "Core"
)

// Side is all that one revision deploys, or all that a cluster runs.
type Side struct {
	// Owners has each parent before its children.
	Owners []*Owner

	// Faults kept some of its Applications from being found at all.
	Faults problem.List
}

// Owner is an Application, an ApplicationSet, a package or a component of the core, with what it deploys.
type Owner struct {
	Kind, Namespace, Name string
	Parent                *Owner
	// Definition is the Application or ApplicationSet itself. The other kinds have none.
	Definition yamldoc.Document
	// Objects leaves out the Applications that are owners themselves.
	Objects []yamldoc.Document
	// Cluster is where the objects go, and is empty for the one that Argo CD runs in.
	Cluster string
	// Unknown says why it is not known what it deploys, and Excluded that this is the user's choice.
	Unknown  problem.List
	Excluded bool
	// Untouched says that it deploys the same on both sides, whether or not that is known.
	// Unreached adds that no Application is among that.
	Untouched, Unreached bool
	// Varies names the template functions that give it other values at each render.
	Varies []string
	// Refusals has, by an object's node, why the cluster has refused a dry run of it.
	Refusals map[*yaml.Node]string
	// notRun says that the local cluster leaves it out, though it may have been rendered.
	notRun bool
}

func (o *Owner) String() string { return o.Kind + " " + o.Name }

func (o *Owner) isArgos() bool { return o.Kind == ApplicationKind || o.Kind == SetKind }

// path returns the names from its root down to itself.
func (o *Owner) path() []string {
	if o == nil {
		return nil
	}
	return append(o.Parent.path(), printable(o.Name))
}

// pair is one owner as each side has it. Either may be nil.
type pair struct {
	before, after *Owner
	// parent is the pair above it, on the later side that has it.
	parent *pair
	// definition is nil if both sides have the same.
	definition *edit
	edits      []*edit
}

func (p *pair) owner() *Owner { return cmp.Or(p.after, p.before) }

// pairsOf matches the owners of two sides by their names. Namesakes are matched below the same parent, in order.
func pairsOf(before, after Side) (pairs []*pair, of map[*Owner]*pair) {
	type name struct{ kind, namespace, name string }
	of, waiting := map[*Owner]*pair{}, map[name][]*pair{}
	for _, owner := range before.Owners {
		key := name{owner.Kind, owner.Namespace, owner.Name}
		of[owner] = &pair{before: owner, parent: of[owner.Parent]}
		pairs, waiting[key] = append(pairs, of[owner]), append(waiting[key], of[owner])
	}
	for _, owner := range after.Owners {
		key, parent, p := name{owner.Kind, owner.Namespace, owner.Name}, of[owner.Parent], &pair{}
		if namesakes := waiting[key]; len(namesakes) == 0 {
			pairs = append(pairs, p)
		} else {
			i := max(0, slices.IndexFunc(namesakes, func(other *pair) bool { return other.parent == parent }))
			p = namesakes[i]
			waiting[key] = slices.Delete(namesakes, i, i+1)
		}
		p.after, p.parent, of[owner] = owner, parent, p
	}
	return pairs, of
}
