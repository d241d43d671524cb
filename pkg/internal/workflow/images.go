package workflow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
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
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
)

// imageCacheVariable names the image cache's directory, or turns it off.
const imageCacheVariable = "IDPBUILDER_IMAGE_CACHE"

// imageCache returns the cache, and whether clusters are to use it.
func imageCache() (cache imagecache.Cache, on bool) {
	chosen := os.Getenv(imageCacheVariable)
	if chosen != "" && chosen != "off" {
		return imagecache.Cache{Dir: chosen}, true
	}
	dir, err := cacheDir() // whose fault every command reports before it comes here
	return imagecache.Cache{Dir: filepath.Join(dir, "images")}, err == nil && chosen == ""
}

// imageOrigin tells apart the clusters in which a mirror or a kind configuration, either of
// which may have come with a clone, decides what an image's name stands for.
func imageOrigin(node settings.Node, n settings.Network) string {
	return node.KindConfig + n.MirrorHistory
}

func (b *builder) imageCache() (imagecache.Cache, bool) {
	cache, on := imageCache()
	node := b.state.Node
	if b.config != nil {
		node = record.Fingerprint(b.desired.Node)
	}
	cache.Origin = imageOrigin(node, b.state.Credentials.Network)
	return cache, on
}

// An image's owner is the namespace of its pod. Where no Application has that as its destination, the packages own it too.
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

// prepareNodes readies the nodes' containerd for this run.
func (b *builder) prepareNodes(ctx context.Context) error {
	if b.engine == nil {
		return nil
	}
	if err := b.configureNodes(ctx); err != nil {
		return err
	}
	if err := b.restoreImages(ctx); err != nil && ctx.Err() == nil {
		b.Reporter.Warn(fmt.Sprintf("images will be pulled, and not taken from the cache: %v", err))
	}
	return nil
}

// restoreImages starts to give the nodes the cached images of what this run installs.
func (b *builder) restoreImages(ctx context.Context) error {
	cache, on := b.imageCache()
	if !on {
		return nil
	}
	added := slices.DeleteFunc(slices.Clone(b.plan.Packages), func(pkg *plan.Package) bool {
		return slices.ContainsFunc(b.state.Packages, func(old record.Package) bool { return old.ID == pkg.ID })
	})
	var certain, owners []string
	if b.config != nil || b.Upgrade {
		certain, added = coreImages(b.plan), b.plan.Packages
	}
	for _, namespace := range destinations(added) {
		owners = append(owners, namespaceOwner(namespace))
	}
	for _, pkg := range added {
		owners = append(owners, packageOwner(pkg))
	}
	likely := cache.UsedBy(owners)
	if len(certain)+len(likely) == 0 {
		return nil
	}
	found, err := b.engine.Nodes(ctx, b.Name)
	if err != nil {
		return err
	}
	var nodes []imagecache.Node
	for _, node := range found {
		nodes = append(nodes, node)
	}
	b.restoration = cache.Restore(ctx, nodes, certain, likely, b.Reporter.Debug)
	return nil
}

// keepImages waits for the restored images, and then saves those that pods pull until finish is called.
func (b *builder) keepImages(ctx context.Context) (finish func()) {
	cache, on := b.imageCache()
	if !on || b.engine == nil {
		return func() {}
	}
	if b.restoration != nil {
		_ = progress.Step(b.Reporter, "images", func(func(string)) error { b.restoration.Wait(); return nil })
	}
	named := append(destinations(b.plan.Packages), coreNamespaces()...)
	saver := newSaver(cache, b.engine, credentials.Hosts(b.desired.Platform), func(namespace string) []string {
		owners := []string{namespaceOwner(namespace)}
		for _, pkg := range b.plan.Packages {
			if !pkg.Builtin && !slices.Contains(named, namespace) {
				owners = append(owners, packageOwner(pkg))
			}
		}
		return owners
	})
	stop, err := saver.Follow(ctx, b.client.CoreV1().Pods(""))
	if err != nil { // The deletion of the cluster saves them.
		b.Reporter.Debug(fmt.Sprintf("not saving images during this run: %v", err))
		return func() {}
	}
	return func() {
		stop()
		if err := saver.Finish(ctx); err != nil && ctx.Err() == nil {
			b.Reporter.Warn(fmt.Sprintf("not kept in the image cache, so the next cluster will pull it again: %v", err))
		}
	}
}

func (b *builder) stopRestoring() {
	if b.restoration != nil {
		b.restoration.Stop()
	}
}

func newSaver(cache imagecache.Cache, engine *cluster.Engine, hosts []string, owners func(string) []string) *imagecache.Saver {
	return &imagecache.Saver{Cache: cache, Local: hosts, Owners: owners, Node: func(name string) imagecache.Node { return engine.Node(name) }}
}

// salvageImages saves, from a cluster that is about to be deleted, what the core and the
// Applications have pulled while no run was watching. A broken cluster must not hold up its deletion.
func salvageImages(ctx context.Context, engine *cluster.Engine, name string, state cluster.State, reporter progress.Reporter) {
	if cache, on := imageCache(); on && state == cluster.Running {
		if err := salvage(ctx, cache, engine, name); err != nil {
			reporter.Debug(fmt.Sprintf("keeping the images of %s: %v", name, err))
		}
	}
}

func salvage(ctx context.Context, cache imagecache.Cache, engine *cluster.Engine, name string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	reading, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	client, err := clientOf(reading, engine, name)
	if err != nil {
		return err
	}
	state, err := record.NewStore(client).Read(reading)
	if err != nil {
		return err
	}
	cache.Origin = imageOrigin(state.Node, state.Credentials.Network)
	apps, err := client.Dynamic.Resource(schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}).List(reading, metav1.ListOptions{})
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
	saver := newSaver(cache, engine, credentials.Hosts(state.Platform), func(namespace string) []string {
		if !slices.Contains(named, namespace) {
			return nil
		}
		return []string{namespaceOwner(namespace)}
	})
	for i := range pods.Items {
		saver.Add(ctx, &pods.Items[i])
	}
	return saver.Finish(ctx)
}
