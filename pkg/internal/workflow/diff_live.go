package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/diff"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// DiffLive compares the cluster with what it would hold after a run of the request. It changes nothing.
func (r Request) DiffLive(ctx context.Context, how Comparing) (*Difference, error) {
	platform, err := (&Pass{Run: Run{Request: r}}).locator().Open(ctx)
	if err != nil {
		return nil, err
	}
	state, err := record.NewStore(platform.client).Read(ctx)
	if err != nil {
		return nil, err
	}
	installed, err := planOf(state)
	if err != nil {
		return nil, err
	}
	r.Cache = render.NewCache()
	defer r.Cache.Close()
	draft, given, err := r.draftFor(ctx, state)
	if err == nil {
		err = how.tell(draft)
	}
	if err != nil {
		return nil, err
	}
	named := func(id string) bool { return how.All || given[id] }
	comparison, err := compareLive(ctx, platform.client, installed, draft, named)
	if err != nil {
		return nil, err
	}
	// It is not known which warnings the cluster's revision had, but it cannot be running an error.
	comparison.Findings = draft.Check(draft.Tree(ctx, false), false).Problems.Of(problem.Error)
	return comparison.Report("the cluster "+platform.Name, how.Context), context.Cause(ctx)
}

// compareLive compares a cluster, which has the installed plan, with a draft's published one.
func compareLive(
	ctx context.Context, client *kube.Client, installed *plan.Plan, draft *Draft, named func(id string) bool,
) (_ *diff.Comparison, err error) {
	// A package that is not named is compared only if those that are change it.
	packages := slices.DeleteFunc(slices.Clone(draft.published.Packages), func(pkg *plan.Package) bool {
		return !named(pkg.ID) && slices.ContainsFunc(installed.Packages, func(old *plan.Package) bool {
			return old.ID == pkg.ID && deployAlike(old, pkg)
		})
	})
	var former []*plan.Package
	live := diff.Live{}
	for _, pkg := range installed.Packages {
		isIt := func(other *plan.Package) bool { return other.ID == pkg.ID }
		if slices.ContainsFunc(packages, isIt) || !slices.ContainsFunc(draft.Packages, isIt) {
			former = append(former, pkg)
			for _, app := range pkg.Applications {
				live.Roots = append(live.Roots, app.Identity(""))
			}
		}
	}
	renderWith := func(repeatable bool) (tree.Tree, diff.Side) {
		options := draft.options
		options.Plan, options.Repeatable = draft.published, repeatable
		rendered := tree.Render(draft.network.Trusting(ctx), packages, options)
		return rendered, diff.SideOf(packages, rendered, nil)
	}
	rendered, after := renderWith(true)
	if slices.ContainsFunc(rendered, func(app tree.Application) bool { return len(app.Varies) > 0 }) {
		_, live.Again = renderWith(false)
	}
	if err := cmp.Or(context.Cause(ctx), (&side{tree: rendered}).limits().Err()); err != nil {
		return nil, err
	}
	if live.Cluster, err = openLive(ctx, client); err != nil {
		return nil, err
	}
	before, err := live.Sides(ctx, &after)
	if err != nil {
		return nil, err
	}
	// What idpbuilder applies itself is compared with what it has applied.
	before.Owners = slices.Concat(diff.CoreOf(installed), diff.SideOf(former, nil, nil).Owners, before.Owners)
	after.Owners = append(diff.CoreOf(draft.published), after.Owners...)
	return diff.Compare(before, after, diff.SchemasOf(draft.options.KubeVersion, before, after)), nil
}

// draftFor plans a request on top of what a cluster remembers. With no package, that is as sync does, for the
// installed ones that came from this machine. It also returns the IDs of the packages that were read.
func (r Request) draftFor(ctx context.Context, state *record.State) (*Draft, map[string]bool, error) {
	if len(r.Packages)+len(r.Repos.Dirs) == 0 {
		r.addInstalled(state.Record)
	}
	in, err := r.read(ctx)
	if err != nil {
		return nil, nil, err
	}
	settings, problems := r.settle(Settings{Platform: state.Platform, Node: state.Node, Selection: state.Selection})
	input := in.plan
	input.Platform, input.Selection, input.Credentials = settings.Platform, settings.Selection, state.Credentials
	input.Stored, input.Overrides = state.Sources, state.Stored
	options := in.treeOptions(settings.Node.KubeVersion)
	made := in.makePlan(ctx, input, options, true)
	options.Plan = made.written
	draft := &Draft{
		ignore: in.ignore, Plan: made.written, Problems: slices.Concat(problems, in.problems, made.problems),
		network: r.Network,
		options: options, published: made.Plan,
	}
	given := map[string]bool{}
	for _, src := range input.Given {
		given[src.ID] = true
	}
	return draft, given, nil
}

func deployAlike(a, b *plan.Package) bool {
	return maps.EqualFunc(a.Trees, b.Trees, sameFiles) &&
		slices.EqualFunc(a.Applications, b.Applications, func(a, b *plan.Application) bool {
			return reflect.DeepEqual(yamldoc.Value(a.Node), yamldoc.Value(b.Node))
		})
}

// liveCluster answers a comparison's questions.
type liveCluster struct {
	client *kube.Client
	// generated has the Applications by the UID of their ApplicationSet.
	generated map[types.UID][]*unstructured.Unstructured
}

func openLive(ctx context.Context, client *kube.Client) (liveCluster, error) {
	c := liveCluster{client, map[types.UID][]*unstructured.Unstructured{}}
	resource, err := client.Resource(kube.Ref{Group: argocd.Group, Kind: argocd.ApplicationKind})
	if err != nil {
		return c, fmt.Errorf("listing the Applications: %w", err)
	}
	list, err := resource.List(ctx, metav1.ListOptions{})
	if err != nil {
		return c, fmt.Errorf("listing the Applications: %w", err)
	}
	for i := range list.Items {
		if set := metav1.GetControllerOf(&list.Items[i]); set != nil {
			c.generated[set.UID] = append(c.generated[set.UID], &list.Items[i])
		}
	}
	return c, nil
}

func (c liveCluster) Generated(set *unstructured.Unstructured) []*unstructured.Unstructured {
	return c.generated[set.GetUID()]
}

func (c liveCluster) Get(
	ctx context.Context, id yamldoc.Identity, version string,
) (found *unstructured.Unstructured, _ error) {
	ref := kube.Ref(id)
	resource, err := c.client.Resource(ref, version)
	if meta.IsNoMatchError(err) && version != "" { // The change may bring the version.
		resource, err = c.client.Resource(ref)
	}
	if err == nil {
		found, err = resource.Get(ctx, id.Name, metav1.GetOptions{})
	}
	if kube.Gone(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return found, nil
}

func (c liveCluster) Predict(
	ctx context.Context, live, wanted *unstructured.Unstructured,
) (*unstructured.Unstructured, string, error) {
	if live.GetAPIVersion() != wanted.GetAPIVersion() {
		return wanted, "", nil
	}
	// Argo CD applies it with this annotation. Without any, the patch would drop those of Kubernetes's controllers too.
	if id := live.GetAnnotations()[argocd.TrackingAnnotation]; id != "" {
		wanted = wanted.DeepCopy()
		annotations := map[string]string{argocd.TrackingAnnotation: id}
		maps.Copy(annotations, wanted.GetAnnotations())
		wanted.SetAnnotations(annotations)
	}
	return c.client.Predict(ctx, live, wanted, "argocd-controller", kube.FieldManager)
}
