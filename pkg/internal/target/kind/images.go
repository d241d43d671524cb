package kind

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
)

// cacheFor tells apart the clusters in which a mirror or a kind configuration, either of
// which may have come with a clone, decides what an image's name stands for.
func (t *Target) cacheFor(recorded settings.Node, network settings.Network) imagecache.Cache {
	return imagecache.Cache{Dir: t.cache.Dir, Origin: recorded.KindConfig + network.MirrorHistory}
}

// An image's owner is the namespace of its pod.
// Where no Application has that as its destination, the packages own it too.
func namespaceOwner(name string) string     { return "namespace " + name }
func packageOwner(pkg *plan.Package) string { return "package " + pkg.ID }

func destinations(packages []*plan.Package) (namespaces []string) {
	for _, pkg := range packages {
		namespaces = append(namespaces, pkg.Destinations()...)
	}
	return namespaces
}

func coreNamespaces() (namespaces []string) {
	for _, component := range core.Components() {
		namespaces = append(namespaces, core.NamespaceOf(component))
	}
	return namespaces
}

func coreImages(p *plan.Plan) (names []string) {
	for _, component := range core.Components() {
		for _, object := range p.Core[component] {
			yamldoc.Walk(yamldoc.Get(object.Node, "spec", "template", "spec"), func(node *yaml.Node) {
				if name, err := imagecache.FullName(yamldoc.String(node, "image")); err == nil {
					names = append(names, name)
				}
			})
		}
	}
	return names
}

// restoreImages starts to give the nodes the cached images of what a change installs.
func (t *Target) restoreImages(ctx context.Context, change target.Change, debug func(string)) error {
	if t.restoration = nil; t.cache.Dir == "" {
		return nil
	}
	var certain, owners []string
	added := slices.Clone(change.Plan.Packages)
	if change.New || change.Upgrade {
		certain = coreImages(change.Plan)
	} else {
		added = slices.DeleteFunc(added, func(pkg *plan.Package) bool { return change.Installed(pkg.ID) })
	}
	for _, namespace := range destinations(added) {
		owners = append(owners, namespaceOwner(namespace))
	}
	for _, pkg := range added {
		owners = append(owners, packageOwner(pkg))
	}
	cache := t.cacheFor(change.RecordedNode(), change.Credentials.Network)
	likely := cache.UsedBy(owners)
	if len(certain)+len(likely) == 0 {
		return nil
	}
	found, err := t.engine.Nodes(ctx, t.name)
	if err != nil {
		return err
	}
	var nodes []imagecache.Node
	for _, node := range found {
		nodes = append(nodes, node)
	}
	t.restoration = cache.Restore(ctx, nodes, certain, likely, debug)
	return nil
}

// KeepImages implements target.ImageKeeper.
func (t *Target) KeepImages(ctx context.Context, change target.Change, reporter progress.Reporter) (finish func()) {
	if t.cache.Dir == "" {
		return func() {}
	}
	if t.restoration == nil {
		return t.saveImages(ctx, change, reporter)
	}
	_ = progress.Step(reporter, "images", func(func(string)) error { t.restoration.Wait(); return nil })
	saved := t.saveImages(ctx, change, reporter)
	return func() {
		saved()
		t.restoration.Stop()
	}
}

func (t *Target) saveImages(ctx context.Context, change target.Change, reporter progress.Reporter) (finish func()) {
	packages := change.Plan.Packages
	named := append(destinations(packages), coreNamespaces()...)
	saver := t.newSaver(t.cacheFor(change.RecordedNode(), change.Credentials.Network), change.After.Platform)
	saver.Owners = func(namespace string) []string {
		owners := []string{namespaceOwner(namespace)}
		for _, pkg := range packages {
			if !pkg.Builtin && !slices.Contains(named, namespace) {
				owners = append(owners, packageOwner(pkg))
			}
		}
		return owners
	}
	stop, err := saver.Follow(ctx, t.running.client.CoreV1().Pods(""))
	if err != nil { // The deletion of the cluster saves them.
		reporter.Debug(fmt.Sprintf("not saving images during this run: %v", err))
		return func() {}
	}
	return func() {
		stop()
		if err := saver.Finish(ctx); err != nil && ctx.Err() == nil {
			reporter.Warn(fmt.Sprintf("not kept in the image cache, so the next cluster will pull it again: %v", err))
		}
	}
}

func (t *Target) newSaver(cache imagecache.Cache, p settings.Platform) *imagecache.Saver {
	return &imagecache.Saver{
		Cache: cache,
		Local: credentials.Hosts(p),
		Node:  func(name string) imagecache.Node { return t.engine.Node(name) },
	}
}

// salvageImages saves what the core and the Applications have pulled while no run was watching.
// A broken cluster must not hold up its deletion, so a failure only has the next cluster pull them.
func (t *Target) salvageImages(ctx context.Context, reporter progress.Reporter) {
	if t.cache.Dir == "" {
		return
	}
	if err := t.saveImagesInUse(ctx); err != nil {
		reporter.Debug(fmt.Sprintf("keeping the images of %s: %v", t.name, err))
	}
}

func (t *Target) saveImagesInUse(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	// The API server gets less time than the copying, since it may be what is broken.
	reading, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	client, err := t.newClient(reading)
	if err != nil {
		return err
	}
	state, err := record.NewStore(client).Read(reading)
	if err != nil {
		return err
	}
	applications := schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}
	apps, err := client.Dynamic.Resource(applications).List(reading, metav1.ListOptions{})
	if err != nil {
		return err
	}
	pods, err := client.CoreV1().Pods("").List(reading, metav1.ListOptions{})
	if err != nil {
		return err
	}
	named := coreNamespaces()
	for _, app := range apps.Items {
		namespace, _, _ := unstructured.NestedString(app.Object, "spec", "destination", "namespace")
		named = append(named, namespace)
	}
	saver := t.newSaver(t.cacheFor(state.Node, state.Credentials.Network), state.Platform)
	saver.Owners = func(namespace string) []string {
		if !slices.Contains(named, namespace) {
			return nil
		}
		return []string{namespaceOwner(namespace)}
	}
	for i := range pods.Items {
		saver.Add(ctx, &pods.Items[i])
	}
	return saver.Finish(ctx)
}
