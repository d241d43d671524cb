package render

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// The rules of the warnings for what renders well, and to less than was meant.
const (
	RuleNothing   = "deploys-nothing"
	RuleNoCluster = "no-cluster-selected"
	RuleRepeated  = "repeated-object"
)

// shortfalls warns if a source gives no object, or one twice. A warning with no place is about the Application.
func (j *job) shortfalls(output Output) (warnings problem.List) {
	if len(output.Documents) == 0 && !j.source.IsRef() {
		why := "its templates or resources give no object"
		if !output.Templated {
			why = j.whyNoManifest()
		}
		if why != "" {
			warnings.Rule(RuleNothing).Warnf(problem.Place{}, "%s deploys nothing: %s", j.repo.at(j.dir).File, why)
		}
	}
	seen := map[yamldoc.Identity]yamldoc.Document{}
	for _, doc := range output.Documents {
		id := doc.Identity(j.spec.Destination.Namespace)
		if first, repeated := seen[id]; repeated && id.Name != "" {
			warnings.Rule(RuleRepeated).Warnf(doc.At(nil), "%s %s takes the place of the one before it in %s: keep one",
				id.Kind, id.Name, path.Base(first.File))
		}
		seen[id] = doc
	}
	return warnings
}

// whyNoManifest names the first file of a plain directory that looks like one, and why Argo CD passes over it.
// It says nothing where that file is excluded by its name, which is how a directory is published and not deployed.
func (j *job) whyNoManifest() string {
	options := cmp.Or(j.source.Directory, &argo.ApplicationSourceDirectory{})
	isChosen, isManifest := manifestFilter(options), manifestFilter(&argo.ApplicationSourceDirectory{})
	var nested, filtered, misnamed, other string
	// A directory too large to walk gets what was found so far.
	_ = j.repo.walk(j.dir, false, func(name string, isDir bool) error {
		switch {
		case isDir || !yamldoc.IsYAML(name) && !isManifest(name):
		case strings.Contains(name, "/") && !options.Recurse:
			if base := path.Base(name); nested == "" || base == "Chart.yaml" || isKustomization(base) {
				nested = name
			}
		case !isManifest(name):
			misnamed = cmp.Or(misnamed, name)
		case !isChosen(name):
			filtered = cmp.Or(filtered, name)
		default:
			other = cmp.Or(other, name)
		}
		return nil
	})
	switch base := path.Base(nested); {
	case filtered != "" && filtered == options.Exclude:
		return ""
	case filtered != "":
		return fmt.Sprintf("directory.include and directory.exclude leave out %s", filtered)
	case misnamed != "":
		return fmt.Sprintf("Argo CD passes over %s, since it reads only .yaml, .yml and .json in lower case", misnamed)
	case base == "Chart.yaml" || isKustomization(base):
		return fmt.Sprintf("%s is in a subfolder: write path: %s", base, path.Join(j.dir, path.Dir(nested)))
	case nested != "":
		return fmt.Sprintf("%s is in a subfolder, which Argo CD reads only with directory: {recurse: true}", nested)
	case other != "":
		return other + " has no Kubernetes object"
	}
	return "it has no .yaml, .yml or .json file"
}

// emptiness is why a generator gives nothing. The first cause is kept, which is that of the innermost generator.
type emptiness struct{ rule, why string }

// note records why a generator has given no parameters. selected says that its selector has taken them all.
func (e *emptiness) note(g argo.ApplicationSetGenerator, selected bool) {
	if e.rule != "" {
		return
	}
	e.rule = RuleNothing
	switch {
	case selected:
		e.why = "its selector matches none of the parameters"
	case g.Git != nil:
		noun, patterns := "directory", []string{}
		for _, item := range g.Git.Directories {
			patterns = append(patterns, pattern(item.Path, item.Exclude))
		}
		if len(patterns) == 0 {
			for _, item := range g.Git.Files {
				noun, patterns = "file", append(patterns, pattern(item.Path, item.Exclude))
			}
		}
		e.why = fmt.Sprintf("no %s of %s matches %s", noun, fetch.Redact(g.Git.RepoURL), strings.Join(patterns, ", "))
	case g.Clusters != nil:
		e.rule, e.why = RuleNoCluster, "no cluster's Secret matches "+metav1.FormatLabelSelector(&g.Clusters.Selector)
	default:
		e.why = "it has no elements"
	}
}

func pattern(text string, excluded bool) string {
	if excluded {
		return fmt.Sprintf("but not %q", text)
	}
	return fmt.Sprintf("%q", text)
}
