package render

import (
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/google/go-jsonnet"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// jsonnet evaluates a file, which gives an object or an array of them.
func (j *job) jsonnet(name string, options argo.ApplicationSourceJsonnet) ([]yamldoc.Document, error) {
	files := &importer{repo: j.repo, libraries: []string{j.dir}, contents: map[string]jsonnet.Contents{}}
	for _, library := range options.Libs {
		dir := path.Join(".", library)
		if _, _, err := j.repo.resolve(dir); errors.Is(err, errOutside) {
			return nil, j.fault("directory.jsonnet.libs", "the Jsonnet library %s: %v", library, err)
		}
		files.libraries = slices.Insert(files.libraries, 0, dir)
	}
	vm := jsonnet.MakeVM()
	vm.Importer(files)
	vm.SetTraceOut(io.Discard)
	for _, v := range options.TLAs {
		map[bool]func(string, string){false: vm.TLAVar, true: vm.TLACode}[v.Code](v.Name, j.substitute(v.Value))
	}
	for _, v := range options.ExtVars {
		map[bool]func(string, string){false: vm.ExtVar, true: vm.ExtCode}[v.Code](v.Name, j.substitute(v.Value))
	}
	text, err := vm.EvaluateFile(name)
	if err != nil {
		return nil, j.jsonnetFault(name, err)
	}
	var value any
	if err := kubejson.Unmarshal([]byte(text), &value); err != nil {
		return nil, faultAt(j.repo.at(name), "jsonnet: %v", err)
	}
	values, isArray := value.([]any)
	if !isArray && value != nil {
		values = []any{value}
	}
	var docs []yamldoc.Document
	for _, value := range values {
		docs = append(docs, yamldoc.Document{File: j.repo.at(name).File, Node: yamldoc.NodeOf(value)})
	}
	docs, problems := objects(docs)
	return docs, problems.Err()
}

// jsonnetFault puts an error at the innermost file of its stack.
func (j *job) jsonnetFault(name string, err error) error {
	at := j.repo.at(name)
	place := regexp.MustCompile(`(?m)^(?:\t|RUNTIME ERROR: )?([^\t:]+):\(?(\d+):\d+\S*\s`)
	for _, match := range place.FindAllStringSubmatch(err.Error(), -1) {
		if j.repo.isFile(match[1]) {
			at = j.repo.at(match[1])
			at.Line, _ = strconv.Atoi(match[2])
			break
		}
	}
	message, _, _ := strings.Cut(err.Error(), "\n")
	message = strings.TrimPrefix(place.ReplaceAllString(message, ""), "RUNTIME ERROR: ")
	return faultAt(at, "Application %s: jsonnet: %s", j.app.Name(), message)
}

// importer looks for a file beside the one that imports it, and then in each library. It stays in the repository.
type importer struct {
	repo      *repository
	libraries []string
	// contents is kept because Jsonnet needs the same instance each time.
	contents map[string]jsonnet.Contents
}

// Import returns a file, and its path in the repository.
func (i *importer) Import(from, imported string) (jsonnet.Contents, string, error) {
	if path.IsAbs(imported) {
		return jsonnet.Contents{}, "", fmt.Errorf("import %q: %w", imported, errOutside)
	}
	failure := errMissing
	for _, dir := range slices.Concat([]string{path.Dir(from)}, i.libraries) {
		name := path.Join(dir, imported)
		if contents, ok := i.contents[name]; ok {
			return contents, name, nil
		}
		data, err := i.repo.read(name)
		if err == nil {
			i.contents[name] = jsonnet.MakeContentsRaw(data)
			return i.contents[name], name, nil
		} else if !errors.Is(err, errMissing) {
			failure = err
		}
	}
	return jsonnet.Contents{}, "", problem.New("import %q: %v", imported, failure)
}
