package load

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/subst"
)

// folder is where a package's files are.
type folder interface {
	file(name string) ([]byte, error)
	directory(name string) (Directory, error)
	isDirectory(name string) bool
}

// reader gathers one package's content.
type reader struct {
	src      *Source
	folder   folder
	decoder  yamldoc.Decoder
	found    Definitions
	problems problem.List
	// emptyPackageFile names a package.yaml with no document, which was surely meant to have one.
	emptyPackageFile string
}

func (r *reader) readFiles(names []string) {
	for _, name := range names {
		if data, err := r.folder.file(name); err != nil {
			r.problems.Errorf(problem.Place{File: r.src.Path(name)}, "%v", err)
		} else {
			r.add(File{Name: name, Data: data})
		}
	}
}

func (r *reader) add(file File) {
	found, problems := definitionsIn(&r.decoder, r.src.Path(file.Name), file)
	r.problems.Add(problems)
	if found.empty() && (file.Name == "package.yaml" || file.Name == "package.yml") {
		if docs, faults := yamldoc.Decode(file.Name, file.Data); len(docs)+len(faults) == 0 {
			r.emptyPackageFile = r.src.Path(file.Name)
		}
	}
	if !found.empty() || len(found.Objects) > 0 {
		r.src.Files = append(r.src.Files, file)
		r.found.Applications = append(r.found.Applications, found.Applications...)
		r.found.Packages = append(r.found.Packages, found.Packages...)
		r.found.Objects = append(r.found.Objects, found.Objects...)
	}
}

// build takes the Applications from the directory's kustomization, if it builds any. A kustomization
// in a directory that is itself published belongs to the Application that deploys it.
func (r *reader) build(name string, kustomize func() ([]byte, error)) {
	for _, app := range r.found.Applications {
		for _, reference := range References(app) {
			if DirectoryOf(reference.Value) == "." {
				return
			}
		}
	}
	if r.problems.Err() != nil {
		return
	}
	data, err := kustomize()
	if err != nil {
		r.problems.Errorf(problem.Place{File: r.src.Path(name)}, "does not build: %v", err)
		return
	}
	built := reader{src: &Source{Identity: r.src.Identity}, folder: r.folder, emptyPackageFile: r.emptyPackageFile}
	if built.add(File{Name: name, Data: data, Built: true}); len(built.found.Applications) == 0 {
		return
	}
	if len(built.found.Packages) == 0 {
		for _, doc := range r.found.Packages {
			i := slices.IndexFunc(r.src.Files, func(f File) bool { return r.src.Path(f.Name) == doc.File })
			built.add(r.src.Files[i])
		}
	}
	*r = built
}

// finish names the package and reads the directories that its Applications refer to.
func (r *reader) finish() {
	r.src.ID = r.src.Location
	for i, doc := range r.found.Packages {
		if i > 0 {
			r.problems.Errorf(doc.At(nil),
				"a second Package document (the first is at %s): keep one", r.found.Packages[0].At(nil))
		} else if len(validation.IsDNS1123Label(doc.Name())) > 0 {
			r.problems.Errorf(doc.At(yamldoc.Get(doc.Node, "metadata", "name")),
				"the package name %q is not valid: use up to 63 lower-case letters, digits and dashes", doc.Name())
		} else {
			r.src.ID, r.src.Name = doc.Name(), doc.Name()
		}
	}
	r.readTests()
	r.src.Directories = map[string]Directory{}
	for _, app := range r.found.Applications {
		for _, reference := range References(app) {
			name := DirectoryOf(reference.Value)
			if _, done := r.src.Directories[name]; done {
				continue
			}
			if err := r.readDirectory(name); err != nil {
				r.problems.Errorf(app.At(reference), "%s: %v", reference.Value, err)
			}
		}
	}
	r.readNested()
	for _, file := range r.src.Files {
		r.checkUnsubstituted(r.src.Path(file.Name), file.Data)
	}
}

func (r *reader) readDirectory(name string) error {
	directory, err := r.folder.directory(name)
	r.src.Directories[name] = directory
	r.withholdPrivate(name, directory.Files)
	r.checkPublished(name, directory)
	return err
}

// checkPublished finds what Argo CD would deploy without a word: of two equal keys it takes the last.
func (r *reader) checkPublished(dir string, directory Directory) {
	for name, file := range directory.Files {
		// A chart's templates are not YAML yet, and may have a key in each branch of a condition.
		if yamldoc.IsYAML(name) && !inChart(directory.Files, name) {
			shown := r.src.Path(path.Join(dir, name))
			r.problems.Add(yamldoc.DuplicateKeys(shown, file.Data))
			r.checkUnsubstituted(shown, file.Data)
		}
	}
}

func inChart(tree filetree.Tree, name string) bool {
	chart, _, found := strings.Cut("/"+name, "/templates/")
	_, hasChart := tree[path.Join(".", chart, "Chart.yaml")]
	return found && hasChart
}

func (r *reader) checkUnsubstituted(name string, data []byte) {
	switch {
	case len(r.found.Packages) > 0 || !subst.HasReference(data):
	case r.emptyPackageFile != "":
		r.problems.Errorf(problem.Place{File: r.emptyPackageFile},
			"is empty, so ${idp.…} and ${values.…} would stay as they are: write a Package document in it, "+
				"with apiVersion: %s, kind: %s and metadata.name", spec.APIVersion, spec.Kind)
	default:
		r.problems.Warnf(problem.Place{File: name},
			"${idp.…} and ${values.…} stay as they are, because the package has no Package document")
	}
}
