package check

import (
	"maps"
	"slices"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check/inventory"
)

// checkReferences warns of what objects need, and nothing in the tree or the core provides.
func checkReferences(p *plan.Plan, apps []*application, options Options) (found findings) {
	inventories := inventoriesOf(p, apps)
	for _, app := range apps {
		if !app.checked() {
			continue
		}
		has := inventories[app.site]
		// Classes come with a cluster, and only a new kind cluster's are known.
		hasOwnClasses := options.Customized || app.site != local || app.Package.IsRepo() && !options.Deploying
		namespaces := map[string]bool{"": true}
		for _, o := range app.objects {
			if !o.applied {
				continue
			}
			if !o.known && !o.judged {
				found = append(found, checkKind(o, has)...)
			}
			// An object of an unknown kind may well be in no namespace.
			if !namespaces[o.ID.Namespace] && (o.known || o.Namespace() != "") {
				namespaces[o.ID.Namespace] = true
				found = append(found, checkNamespace(o, has)...)
			}
			for _, gap := range has.Gaps(o.Object) {
				if gap.Rule == "missing-class" && hasOwnClasses {
					gap.Maker = "the cluster may have classes of its own"
				}
				found.gap(o, gap)
			}
		}
	}
	return found
}

func checkKind(o *object, has *inventory.Inventory) (found findings) {
	why, hint := has.Kind(o.ID)
	if why == "" {
		why = "nothing installs its CRD"
		one := found.warnf("missing-crd", o, nearest(o.Node, "kind"),
			"needs the CRD of %s, which nothing installs%s", kindOf(o.ID), hint)
		one.shared = true
	}
	found.skip(o, "the kind "+kindOf(o.ID), why)
	return found
}

func checkNamespace(o *object, has *inventory.Inventory) (found findings) {
	gap, missing := has.Lacks(yamldoc.Identity{Kind: "Namespace", Name: o.ID.Namespace})
	subject, isDestination := o, !o.app.direct && o.ID.Namespace == o.app.destination()
	switch {
	case !missing:
		return nil
	case isDestination && o.app.cannotCreate != "":
		gap.Maker = "it must exist already: " + o.app.cannotCreate
	case isDestination:
		subject, gap.At = o.app.self, o.app.at("destination", "namespace")
		gap.Text += ": add the sync option " + createNamespace
	default:
		gap.At = nearest(o.Node, "metadata", "namespace")
	}
	found.gap(subject, gap)
	if found[0].shared = !isDestination; isDestination {
		found[0].gist = "" // One template may name many.
	}
	return found
}

// inventoriesOf returns what each cluster will hold.
func inventoriesOf(p *plan.Plan, apps []*application) map[string]*inventory.Inventory {
	inventories := map[string]*inventory.Inventory{local: platformOf(p)}
	for _, app := range apps {
		if inventories[app.site] == nil {
			inventories[app.site] = inventory.New()
		}
		has := inventories[app.site]
		var objects []inventory.Object
		for _, o := range app.objects {
			if o.applied {
				objects = append(objects, o.Object)
			}
		}
		if has.Add(objects); app.hasOption(createNamespace) && app.cannotCreate == "" {
			has.Provide(yamldoc.Identity{Kind: "Namespace", Name: app.destination()})
		}
		if app.unrendered != "" {
			open(has, app)
		}
	}
	// The Applications that such a one may make can be for any cluster.
	if i := slices.IndexFunc(apps, (*application).mayDeployAnywhere); i >= 0 {
		for _, has := range inventories {
			has.Open(inventory.Any, inventory.Any, mayMake(apps[i]))
			has.OpenKinds(inventory.Any, anyMayInstall)
		}
	}
	return inventories
}

// There is no telling which of several such Applications it would be.
const (
	anyMayInstall = "an Application that was not rendered may install its CRD"
	anyMayMake    = "an Application that was not rendered may make it"
)

// open allows for what an Application that was not rendered may deploy.
func open(has *inventory.Inventory, app *application) {
	if has.Open(inventory.Any, app.destination(), mayMake(app)); app.Package.Builtin {
		// The groups of its CRDs are named after it, and it has nothing else that others would name.
		has.OpenKinds(app.Package.Name, app.self.title()+", which was not rendered, may install its CRD")
		return
	}
	has.OpenKinds(inventory.Any, anyMayInstall)
	if has.Open(inventory.Any, "", anyMayMake); app.chart() == "" {
		has.Open("Namespace", inventory.Any, anyMayMake)
	}
}

// platformOf returns what the core has, and the Secrets that the packages are given.
func platformOf(p *plan.Plan) *inventory.Inventory {
	has := inventory.New()
	for _, docs := range p.Core {
		for _, doc := range docs {
			// One at a time, their roles open nothing: what the core makes is known.
			has.Add([]inventory.Object{{Document: doc, ID: doc.Identity("")}})
		}
	}
	deliver := func(name string, namespaces []string, keys ...string) {
		for _, namespace := range namespaces {
			has.Provide(yamldoc.Identity{Kind: "Namespace", Name: namespace})
			has.Provide(yamldoc.Identity{Kind: "Secret", Namespace: namespace, Name: name}, keys...)
		}
	}
	for _, pkg := range p.Packages {
		for _, secret := range pkg.Spec.Secrets {
			for _, namespace := range secret.Namespaces {
				deliver(secret.Name, []string{namespace}, slices.Collect(maps.Keys(secret.Keys(namespace)))...)
			}
		}
		for _, user := range pkg.Spec.Gitea.Users {
			deliver(user.Secret.Name, user.Secret.Namespaces, "username", "password")
		}
		for _, account := range pkg.Spec.ArgoCD.Accounts {
			deliver(account.Secret.Name, account.Secret.Namespaces, "username", "password", "ca.crt")
		}
		for _, client := range pkg.Spec.Gitea.OAuthClients {
			deliver(client.Secret.Name, client.Secret.Namespaces, "client-id", "client-secret", "issuer", "ca.crt")
		}
		for _, secret := range pkg.Secrets {
			deliver(secret.Name, []string{secret.Namespace}, slices.Collect(maps.Keys(secret.Data))...)
		}
	}
	return has
}
