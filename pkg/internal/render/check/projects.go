package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// project is an AppProject, with all that Argo CD adds to it. Argo CD's own code says what it allows.
type project struct {
	*argo.AppProject
	written *object
}

// checkProjects holds each Application to its project.
func checkProjects(apps []*application, argoCD *argoCD) findings {
	sites := map[string][]*application{}
	for _, app := range apps {
		sites[app.site] = append(sites[app.site], app)
	}
	var found findings
	projectsAt, misplacedAt := map[string]map[string]project{}, map[string]map[string]string{}
	for _, site := range slices.Sorted(maps.Keys(sites)) {
		var faults findings
		projectsAt[site], misplacedAt[site], faults = readProjects(sites[site], argoCD)
		found = append(found, faults...)
	}
	for _, app := range apps {
		projects, misplaced := projectsAt[app.home], misplacedAt[app.home]
		if app.spec == nil || !app.checked() {
			continue
		}
		name := app.spec.GetProject()
		switch p, defined := projects[name]; {
		case defined && p.AppProject == nil: // Its schema has found a fault.
		case defined && p.written.rival != nil && p.written.rival.File != p.written.File:
			found.skip(app.self, "the rules of AppProject "+name, "two Applications deploy it")
		case defined:
			for _, one := range p.check(app, argoCD) {
				// Until the tree's own default project is applied, there is one that allows everything.
				one.doubtful = one.doubtful || !p.written.appliedAtOnce || name == argo.DefaultAppProjectName
				one.other, found = nameOf(p.written.ID), append(found, one)
			}
		case name == argo.DefaultAppProjectName:
		case argoCD.maker != "" && misplaced[name] == "":
			found.skip(app.self, "AppProject "+name, argoCD.maker)
		default:
			hint := ""
			if misplaced[name] != "" {
				hint = " in Argo CD's namespace (there is one in the namespace " + misplaced[name] + ")"
			} else if len(projects) <= maxCandidates {
				hint = problem.Suggest(name, slices.AppendSeq([]string{argo.DefaultAppProjectName}, maps.Keys(projects)))
			}
			one := found.warnf("missing-project", app.self, app.at("project"),
				"needs the AppProject %q, which nothing makes%s", name, hint)
			one.shared, one.other = true, "AppProject/"+argoNamespace+"/"+name
		}
	}
	return found
}

// readProjects returns the projects by name, and the namespaces of those that Argo CD does not see.
func readProjects(apps []*application, argoCD *argoCD) (map[string]project, map[string]string, findings) {
	projects, misplaced := map[string]project{}, map[string]string{}
	var found findings
	for _, app := range apps {
		for _, o := range app.objects {
			if !o.is(argoGroup, "AppProject") || !o.applied {
				continue
			} else if !slices.Contains(argoCD.homes, o.ID.Namespace) {
				misplaced[o.ID.Name] = o.ID.Namespace
				continue
			}
			p := project{decode[argo.AppProject](o.Node), o}
			if projects[o.ID.Name] = p; p.AppProject == nil {
				continue
			}
			// Only Argo CD's own API refuses these. From Git they are stored, and then do not work.
			if err := p.ValidateProject(); err != nil {
				message := strings.TrimPrefix(err.Error(), "rpc error: ")
				_, description, _ := strings.Cut(message, " desc = ")
				found.warnf("invalid-project", o, nearest(o.Node, "spec"), "is not valid: %s", cmp.Or(description, message))
			}
		}
	}
	extended := make(map[string]project, len(projects))
	for name, p := range projects {
		extended[name] = p.extended(argoCD, projects)
	}
	return extended, misplaced, found
}

// extended adds the repositories and clusters that belong to the project, and the rules of its global projects.
func (p project) extended(argoCD *argoCD, all map[string]project) project {
	if p.AppProject == nil {
		return p
	}
	p.AppProject = p.DeepCopy()
	spec := &p.Spec
	spec.SourceRepos = append(spec.SourceRepos, argoCD.repositories[p.Name]...)
	for _, cluster := range argoCD.scoped[p.Name] {
		namespaces := cluster.Namespaces
		if len(namespaces) == 0 {
			namespaces = []string{"*"}
		}
		for _, namespace := range namespaces {
			own := argo.ApplicationDestination{Server: cluster.Server, Namespace: namespace}
			spec.Destinations = append(spec.Destinations, own)
		}
	}
	for _, global := range argoCD.globals {
		selector, err := metav1.LabelSelectorAsSelector(&global.LabelSelector)
		from := all[global.ProjectName].AppProject
		if err != nil || from == nil || from.Name == p.Name || !selector.Matches(labels.Set(p.Labels)) {
			continue
		}
		spec.SourceRepos = append(spec.SourceRepos, from.Spec.SourceRepos...)
		spec.Destinations = append(spec.Destinations, from.Spec.Destinations...)
		spec.ClusterResourceWhitelist = append(spec.ClusterResourceWhitelist, from.Spec.ClusterResourceWhitelist...)
		spec.ClusterResourceBlacklist = append(spec.ClusterResourceBlacklist, from.Spec.ClusterResourceBlacklist...)
		spec.NamespaceResourceWhitelist = append(spec.NamespaceResourceWhitelist, from.Spec.NamespaceResourceWhitelist...)
		spec.NamespaceResourceBlacklist = append(spec.NamespaceResourceBlacklist, from.Spec.NamespaceResourceBlacklist...)
	}
	return p
}
