package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/tree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
)

// preflight checks all that can be checked before anything changes.
// The client is nil for a cluster that is yet to be made.
func preflight(
	ctx context.Context, cluster target.Target, client *kube.Client, in *inputs, change target.Change,
) (problem.List, error) {
	// What is stored or built in has been checked before. It is rendered for what it provides.
	isGiven := func(pkg *plan.Package) bool { return !pkg.Builtin && slices.Contains(in.plan.Given, pkg.Source) }
	version, err := kubeVersionOf(ctx, client, change)
	if err != nil {
		return nil, err
	}
	options := check.Options{
		KubeVersion: version, Deploying: true, Only: isGiven, Ignore: in.ignore, Bare: in.memory.checker(version),
		Customized: change.After.Platform.Existing.On || len(change.After.Node.KindConfig) > 0,
	}
	var rendered tree.Tree
	if slices.ContainsFunc(change.Plan.Packages, isGiven) {
		rendering := in.treeOptions(options.KubeVersion)
		rendering.Plan, rendering.LocalOnly = change.Plan, true
		rendered = tree.Render(ctx, change.Plan.Packages, rendering)
	}
	given := slices.DeleteFunc(slices.Clone(rendered), func(app tree.Application) bool { return !isGiven(app.Package) })
	emptied, err := checkEmptied(ctx, client, given)
	if err != nil {
		return nil, err
	}
	obstacles, err := cluster.Check(ctx, change)
	return slices.Concat(
		check.Run(change.Plan, rendered, options).Problems,
		checkVersions(change.Intent),
		checkLinksAreCovered(change),
		emptied,
		obstacles,
	), err
}

// kubeVersionOf returns the version that objects are judged for. A cluster that we did not make must be asked.
func kubeVersionOf(ctx context.Context, client *kube.Client, change target.Change) (string, error) {
	if client == nil || !change.After.Platform.Existing.On {
		return change.After.Node.KubeVersion, nil
	}
	var server struct{ GitVersion string }
	text, err := client.Discovery().RESTClient().Get().AbsPath("/version").DoRaw(ctx)
	if err = cmp.Or(err, json.Unmarshal(text, &server)); err != nil {
		return "", fmt.Errorf("reading the cluster's version: %w", err)
	}
	return server.GitVersion, nil
}

// checkEmptied refuses an edit that leaves nothing of an Application, as automated sync would. It is nearly always
// a mistake, such as manifests moved to a folder that Argo CD does not look in.
func checkEmptied(ctx context.Context, client *kube.Client, rendered tree.Tree) (problems problem.List, _ error) {
	for _, app := range rendered.Empty() {
		allowed := yamldoc.Value(yamldoc.Get(app.Node, "spec", "syncPolicy", "automated", "allowEmpty")) == true
		automated := yamldoc.Get(app.Node, "spec", "syncPolicy", "automated") != nil
		if client == nil || allowed || !automated || app.Namespace() == "" {
			continue
		}
		ref := kube.Ref{Group: argocd.Group, Kind: argocd.ApplicationKind, Name: app.Name()}
		if ref.Namespace = app.Namespace(); app.Package.IsRepo() { // It may be written for an Argo CD in another namespace.
			ref.Namespace = app.Parent.Namespace()
		}
		deployed, err := argocd.Deployed(ctx, client, ref)
		if err != nil {
			return nil, err
		}
		if len(deployed) > 0 {
			problems.Errorf(app.At(nil), "Application %s would deploy nothing, and so lose %s and all else that it has: "+
				"check its path (subfolders need directory.recurse), or set syncPolicy.automated.allowEmpty",
				app.Name(), deployed[0])
		}
	}
	return problems, nil
}

// checkVersions keeps a run from upgrading the core unasked.
func checkVersions(intent target.Intent) (problems problem.List) {
	recorded, ours := intent.Recorded.Record, core.Versions()
	if recorded.Format > 0 && !intent.Upgrade && !maps.Equal(recorded.Components, ours) {
		problems.Errorf(problem.Place{}, "the cluster has %s from idpbuilder %s, and this idpbuilder has %s: "+
			"run `idpbuilder create --upgrade` to change them, or use that version",
			listVersions(recorded.Components), recorded.Binary, listVersions(ours))
	}
	return problems
}

func listVersions(versions map[string]string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		parts = append(parts, name+" "+versions[name])
	}
	return strings.Join(parts, ", ")
}

// checkLinksAreCovered warns of the packages' links that the user's own certificate leaves out.
func checkLinksAreCovered(change target.Change) (warnings problem.List) {
	c, platform := change.Credentials, change.After.Platform
	if !c.OwnCertificate || c.CheckCertificate(platform, time.Now()) != nil { // The latter is an error already.
		return nil
	}
	for _, link := range linksOf(change.Plan) {
		u, err := url.Parse(link.URL)
		if err != nil || u.Scheme != "https" || c.Covers(u.Hostname()) {
			continue
		}
		below := func(host string) bool { return strings.HasSuffix(u.Hostname(), "."+host) }
		if slices.ContainsFunc(credentials.Hosts(platform), below) {
			warnings.Warnf(problem.Place{File: "--tls-cert"},
				"it does not cover %s, so a browser will refuse %s", u.Hostname(), link.Name)
		}
	}
	return warnings
}

// report shows the warnings. It returns the errors, with the failure of the check if there was one.
// When there are none, it also shows the notes, and gives the result its links.
func (r Run) report(ready prepared, failure error, result *Result) error {
	change, said := ready.change, ready.planned
	shown := result.Warnings
	result.Warnings = said.problems.Of(problem.Warning).Sorted()
	for _, warning := range result.Warnings {
		if !slices.Contains(shown, warning) {
			r.Reporter.Warn(warning.String())
		}
	}
	if err := errors.Join(said.problems.Err(), failure); err != nil {
		return err
	}
	for _, note := range said.notes {
		r.Reporter.Note(note)
	}
	result.Links, result.Remembered = linksOf(change.Plan), change.Plan.Remembered
	result.Remembered.Others = append(slices.Clip(result.Remembered.Others), ready.supplied.kept...)
	if platform := change.After.Platform; platform.NeedsPortForward() {
		result.ForwardPort = platform.Port
	}
	return nil
}
