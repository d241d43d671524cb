package load

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const (
	argoGroup   = "argoproj.io"
	argoVersion = argoGroup + "/v1alpha1"
	scheme      = "cnoe://"
)

// Definitions are the documents of a package that idpbuilder acts on.
type Definitions struct {
	// Applications has the ApplicationSets too.
	Applications []yamldoc.Document
	Packages     []yamldoc.Document
	// Objects are those for which ConfiguresArgoCD holds.
	Objects []yamldoc.Document
}

// Definitions parses the package's files anew, so the caller may edit the result.
func (s *Source) Definitions() (Definitions, problem.List) {
	var all Definitions
	var problems problem.List
	var decoder yamldoc.Decoder
	for _, file := range s.Files {
		found, more := definitionsIn(&decoder, s.Path(file.Name), file)
		all.Applications = append(all.Applications, found.Applications...)
		all.Packages = append(all.Packages, found.Packages...)
		all.Objects = append(all.Objects, found.Objects...)
		problems.Add(more)
	}
	return all, problems
}

// declaresImages reports whether the package has sources beside it, which a built-in copy of it lacks.
func (s *Source) declaresImages() bool {
	found, _ := s.Definitions() // Reading has reported the problems.
	return len(found.Packages) > 0 && yamldoc.Get(found.Packages[0].Node, "spec", "images") != nil
}

func (d Definitions) empty() bool { return len(d.Applications)+len(d.Packages) == 0 }

// SecretTypeLabel says what a Secret is to Argo CD.
const SecretTypeLabel = "argocd.argoproj.io/secret-type"

// IsApplication reports whether an object is an Application or an ApplicationSet of Argo CD.
func IsApplication(object yamldoc.Document) bool {
	kind := object.Kind()
	return (kind == "Application" || kind == "ApplicationSet") && object.APIVersion() == argoVersion
}

// IsProject reports whether an object is an AppProject.
func IsProject(object yamldoc.Document) bool {
	return object.Kind() == "AppProject" && object.APIVersion() == argoVersion
}

// SecretType returns repository, repo-creds or cluster for a Secret that Argo CD reads, and otherwise nothing.
// One that SOPS has encrypted is of no use as it stands.
func SecretType(object yamldoc.Document) string {
	if object.Kind() != "Secret" || object.APIVersion() != "v1" || yamldoc.Get(object.Node, "sops") != nil {
		return ""
	}
	return yamldoc.String(object.Node, "metadata", "labels", SecretTypeLabel)
}

// ConfiguresArgoCD reports whether Applications may need an object to be there before them.
func ConfiguresArgoCD(object yamldoc.Document) bool {
	return object.Name() != "" && (IsProject(object) || SecretType(object) != "")
}

// definitionsIn reads one file. A file that is not meant for us may hold anything.
func definitionsIn(decoder *yamldoc.Decoder, name string, file File) (Definitions, problem.List) {
	var found Definitions
	docs, problems := decoder.Decode(name, file.Data)
	if len(problems) > 0 {
		return found, problemsWorthReporting(name, yamldoc.Text(file.Data), problems)
	}
	for _, doc := range yamldoc.Objects(docs) {
		if file.Built {
			yamldoc.Walk(doc.Node, func(node *yaml.Node) { node.Line = 0 })
		}
		kind, version := doc.Kind(), doc.APIVersion()
		group, _, _ := strings.Cut(version, "/")
		application := kind == "Application" || kind == "ApplicationSet"
		misspelt := problem.Suggest(kind, []string{"Application", "ApplicationSet"})
		near := func(known string) bool { return problem.Suggest(version, []string{known}) != "" }
		switch {
		case application && version == argoVersion:
			if kind == "ApplicationSet" {
				moveTemplates(doc)
			}
			found.Applications = append(found.Applications, doc)
		case kind == spec.Kind && version == spec.APIVersion:
			found.Packages = append(found.Packages, doc)
		case ConfiguresArgoCD(doc) && cmp.Or(doc.Namespace(), "argocd") == "argocd":
			found.Objects = append(found.Objects, doc)
		case application && (version == "" || group == argoGroup || near(argoVersion)):
			problems.Errorf(doc.At(yamldoc.Get(doc.Node, "apiVersion")),
				"an %s needs apiVersion: %s, not %q", kind, argoVersion, version)
		case group == argoGroup && (misspelt != "" || kind == ""):
			problems.Errorf(doc.At(yamldoc.Get(doc.Node, "kind")), "unknown kind %q%s", kind, misspelt)
		case group == spec.Group || kind == spec.Kind && near(spec.APIVersion):
			problems.Errorf(doc.At(nil),
				"unknown type %s %s: this version reads %s %s", version, kind, spec.APIVersion, spec.Kind)
		}
	}
	return found, problems
}

// problemsWorthReporting keeps the faults of a file only if it looks like one of our definitions.
func problemsWorthReporting(name string, text []byte, problems problem.List) problem.List {
	ours := regexp.MustCompile(`kind\W*Application(Set)?\b|apiVersion\W*idpbuilder\.dev/`)
	helmTemplate := regexp.MustCompile(`\{\{[^}]*\.(Values|Release|Chart)\b|\{\{-?\s*include\s`)
	switch {
	case !ours.Match(text):
		return nil
	case helmTemplate.Match(text):
		problems = nil
		problems.Warnf(problem.Place{File: name}, "skipped, because it is a Helm template")
	}
	return problems
}

// References returns the scalars of an Application or ApplicationSet that start with cnoe://.
func References(app yamldoc.Document) []*yaml.Node {
	var nodes []*yaml.Node
	for key, value := range yamldoc.Pairs(yamldoc.Get(app.Node, "spec")) {
		if key.Value == "info" {
			continue
		}
		yamldoc.Walk(value, func(node *yaml.Node) {
			if strings.HasPrefix(node.Value, scheme) {
				nodes = append(nodes, node)
			}
		})
	}
	return nodes
}

// DirectoryOf returns the key in Content.Directories for a cnoe:// reference.
func DirectoryOf(reference string) string {
	return path.Clean("./" + strings.ReplaceAll(strings.TrimPrefix(reference, scheme), `\`, "/"))
}
