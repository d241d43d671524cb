package diff

import (
	"context"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Cluster is what a comparison needs of a running one.
type Cluster interface {
	// Get returns nil for an object that does not exist. With no version, it takes the preferred one.
	Get(ctx context.Context, id yamldoc.Identity, version string) (*unstructured.Unstructured, error)
	// Predict returns an object as it would be after an apply, and why the cluster would refuse that if it would.
	Predict(ctx context.Context, live, wanted *unstructured.Unstructured) (*unstructured.Unstructured, string, error)
	// Generated returns the Applications of an ApplicationSet.
	Generated(set *unstructured.Unstructured) []*unstructured.Unstructured
}

// liveRequests bounds what is asked of the API server at once.
const liveRequests = 16

// Live makes two sides of a cluster and of what is wanted in it.
type Live struct {
	Cluster Cluster
	// Roots are the Applications and ApplicationSets that earlier runs have applied.
	Roots []yamldoc.Identity
	// Again is the wanted side once more, with other random values. What differs in it is left as the cluster has it.
	Again Side

	// found has the live object for each that is wanted, at the version that is wanted.
	found sync.Map
}

// Sides returns what the cluster has, and changes the wanted side into what it would have after a sync.
func (l *Live) Sides(ctx context.Context, wanted *Side) (running Side, err error) {
	// The cluster has at most a stand-in for an Application that is left out.
	notRun := map[string]bool{}
	for _, owner := range wanted.Owners {
		all, known := notRun[owner.String()] // A namesake for another cluster does not hide the one that runs.
		notRun[owner.String()] = owner.notRun && (all || !known)
	}
	wanted.drop(func(owner *Owner) bool { return owner.notRun })
	group, inGroup := errgroup.WithContext(ctx)
	group.SetLimit(liveRequests)
	_, twins := pairsOf(l.Again, *wanted)
	adopted := make([][]yamldoc.Document, len(wanted.Owners))
	for i, owner := range wanted.Owners {
		if owner.isArgos() {
			group.Go(func() (err error) {
				adopted[i], err = l.predictAll(inGroup, owner, twins[owner].before)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return running, err
	}
	seen := map[yamldoc.Identity]bool{}
	for _, root := range l.Roots {
		live, err := l.get(ctx, root)
		if err == nil && live != nil {
			err = l.follow(ctx, &running, live, nil, seen)
		}
		if err != nil {
			return running, err
		}
	}
	running.drop(func(owner *Owner) bool { return notRun[owner.String()] })
	// An object that exists and is nobody's would be taken over, and not made.
	_, twins = pairsOf(running, *wanted)
	for i, owner := range wanted.Owners {
		for _, doc := range adopted[i] {
			if twin := twins[owner].before; twin != nil && !seen[doc.Identity("")] {
				twin.Objects = append(twin.Objects, doc)
			}
		}
	}
	return running, nil
}

// drop takes some owners out of a side. Those below them move up.
func (s *Side) drop(is func(*Owner) bool) {
	s.Owners = slices.DeleteFunc(s.Owners, is)
	for _, owner := range s.Owners {
		for owner.Parent != nil && is(owner.Parent) {
			owner.Parent = owner.Parent.Parent
		}
	}
}

// predictAll replaces an owner's definition and objects by their predictions, and returns the objects that exist.
func (l *Live) predictAll(ctx context.Context, owner, again *Owner) (existing []yamldoc.Document, err error) {
	objects := objectsOf(owner, noSchemas{})
	if owner.Cluster != "" && !isUnknown(owner) {
		objects, owner.Excluded = nil, true
		owner.Unknown.Errorf(problem.Place{}, "it is for the cluster %s", owner.Cluster)
	}
	others := map[identity]*object{}
	for _, o := range objectsOf(again, noSchemas{}) {
		others[o.id] = o
	}
	owner.Objects, owner.Refusals = nil, map[*yaml.Node]string{}
	for _, o := range objects {
		if isHook(o) { // which runs at each sync, and need not exist between them
			continue
		}
		doc, live, err := l.predict(ctx, o, others[o.id])
		if err != nil {
			return nil, err
		} else if live != nil {
			existing = append(existing, documentOf(live))
		}
		owner.Objects = append(owner.Objects, doc)
	}
	owner.Definition, _, err = l.predict(ctx, definitionOf(owner), definitionOf(again))
	return existing, err
}

func (l *Live) predict(ctx context.Context, o, again *object) (yamldoc.Document, *unstructured.Unstructured, error) {
	wanted := &unstructured.Unstructured{Object: o.Unstructured().Object}
	live, err := l.Cluster.Get(ctx, o.id.Identity, wanted.GroupVersionKind().Version)
	if err != nil || live == nil {
		return o.Document, nil, err
	}
	l.found.Store(identityOf(live), live)
	if o.id.Kind == "Secret" {
		mergeStringData(wanted.Object)
	}
	if again != nil {
		other := again.Unstructured().Object
		if o.id.Kind == "Secret" {
			mergeStringData(other)
		}
		keepVarying(wanted.Object, other, live.Object)
	}
	wanted.SetNamespace(live.GetNamespace())
	if o.Node == o.owner.Definition.Node && o.owner.Parent != nil && o.owner.Parent.Kind == SetKind {
		return documentOf(regenerated(live, wanted)), live, nil
	}
	predicted, refusal, err := l.Cluster.Predict(ctx, live, wanted)
	if err != nil {
		return o.Document, nil, fmt.Errorf("trying %s on the cluster: %w", o.id, err)
	}
	doc := documentOf(predicted)
	o.owner.Refusals[doc.Node] = refusal
	return doc, live, nil
}

// keepVarying gives each value of wanted that another render has otherwise the value that it has in the cluster.
func keepVarying(wanted, other, live any) any {
	switch wanted := wanted.(type) {
	case map[string]any:
		others, _ := other.(map[string]any)
		lives, _ := live.(map[string]any)
		for key, value := range wanted {
			wanted[key] = keepVarying(value, others[key], lives[key])
		}
	case []any:
		others, _ := other.([]any)
		lives, _ := live.([]any)
		for i := range min(len(wanted), len(others), len(lives)) {
			wanted[i] = keepVarying(wanted[i], others[i], lives[i])
		}
	default:
		if live != nil && other != nil && !reflect.DeepEqual(wanted, other) {
			return live
		}
	}
	return wanted
}

// regenerated returns an Application as its ApplicationSet would leave it, which is by an update and not an apply.
func regenerated(live, wanted *unstructured.Unstructured) *unstructured.Unstructured {
	then := live.DeepCopy()
	if !reflect.DeepEqual(withoutEmpty(live.DeepCopy().Object["spec"]), withoutEmpty(wanted.DeepCopy().Object["spec"])) {
		then.Object["spec"] = wanted.Object["spec"]
	}
	annotations := map[string]string{}
	for key, value := range live.GetAnnotations() {
		if strings.HasSuffix(path.Dir(key), "argoproj.io") && !strings.HasPrefix(key, "argocd.argoproj.io/sync-") {
			annotations[key] = value // The controllers keep their state in some.
		}
	}
	if maps.Copy(annotations, wanted.GetAnnotations()); len(annotations) > 0 || len(live.GetAnnotations()) > 0 {
		then.SetAnnotations(annotations)
	}
	then.SetLabels(wanted.GetLabels())
	return then
}

// withoutEmpty drops what Argo CD drops from a spec that it stores, or fills in.
func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if value[key] = withoutEmpty(item); value[key] == nil && key != "automated" ||
				key == "project" && item == "default" {
				delete(value, key)
			}
		}
		if len(value) == 0 {
			return nil
		}
	case []any:
		for i, item := range value {
			value[i] = withoutEmpty(item)
		}
	case string:
		if value == "" {
			return nil
		}
	}
	return value
}

// follow adds a live Application or ApplicationSet to a side, with all that is below it.
func (l *Live) follow(
	ctx context.Context, side *Side, live *unstructured.Unstructured, parent *Owner, seen map[yamldoc.Identity]bool,
) error {
	if seen[identityOf(live)] {
		return nil
	}
	seen[identityOf(live)] = true
	owner := &Owner{
		Kind: live.GetKind(), Namespace: live.GetNamespace(), Name: live.GetName(), Parent: parent,
		Definition: documentOf(live),
	}
	side.Owners = append(side.Owners, owner)
	var children []*unstructured.Unstructured
	resources, _, _ := unstructured.NestedSlice(live.Object, "status", "resources")
	if owner.Kind == SetKind {
		children, resources = l.Cluster.Generated(live), nil
	}
	for _, resource := range resources {
		fields, _ := resource.(map[string]any)
		text := func(key string) string { value, _ := fields[key].(string); return value }
		id := yamldoc.Identity{Group: text("group"), Kind: text("kind"), Namespace: text("namespace"), Name: text("name")}
		object, err := l.get(ctx, id)
		switch {
		case err != nil:
			return err
		case object == nil || fields["hook"] == true:
		case isDefinition(object.Object) && !seen[id]:
			children = append(children, object)
		default:
			seen[identityOf(object)], owner.Objects = true, append(owner.Objects, documentOf(object))
		}
	}
	for _, child := range children {
		if err := l.follow(ctx, side, child, owner, seen); err != nil {
			return err
		}
	}
	return nil
}

func (l *Live) get(ctx context.Context, id yamldoc.Identity) (*unstructured.Unstructured, error) {
	if found, ok := l.found.Load(id); ok {
		return found.(*unstructured.Unstructured), nil
	}
	return l.Cluster.Get(ctx, id, "")
}

func identityOf(o *unstructured.Unstructured) yamldoc.Identity {
	group := o.GroupVersionKind().Group
	return yamldoc.Identity{Group: group, Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// documentOf leaves out of a live object what is no part of any manifest.
func documentOf(live *unstructured.Unstructured) yamldoc.Document {
	node := yamldoc.NodeOf(live.Object)
	metadata := yamldoc.Get(node, "metadata")
	yamldoc.Delete(node, "status", "operation")
	yamldoc.Delete(metadata, "managedFields", "resourceVersion", "uid", "generation", "creationTimestamp")
	annotations := yamldoc.Get(metadata, "annotations")
	yamldoc.Delete(annotations, lastApplied, "argocd.argoproj.io/tracking-id")
	if annotations != nil && len(annotations.Content) == 0 {
		yamldoc.Delete(metadata, "annotations")
	}
	return yamldoc.Document{Node: node}
}

// noSchemas knows no kind. The cluster says where an object is.
type noSchemas struct{ Schemas }

func (noSchemas) Namespaced(string, string) (namespaced, known bool) { return false, false }
