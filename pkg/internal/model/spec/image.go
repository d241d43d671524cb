package spec

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/distribution/reference"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// Image says how an image is made. Its JSON form is what its recipe's digest is taken of.
type Image struct {
	Located
	Name       string            `json:"name"`
	Context    string            `json:"context"`
	Dockerfile string            `json:"dockerfile,omitempty"`
	Target     string            `json:"target,omitempty"`
	Args       map[string]string `json:"args,omitempty"`
	Command    []string          `json:"command,omitempty"`
	Sources    []string          `json:"sources,omitempty"`
	When       Condition         `json:"when,omitzero"`
}

// Condition holds unless it is written false.
type Condition struct{ False bool }

// Recipe is a digest of how the image is made.
func (i Image) Recipe() string {
	text, _ := json.Marshal(i) // It has only strings.
	return fmt.Sprintf("%.16x", sha256.Sum256(text))
}

// DecodeImages reads the key images of a file of flags.
func DecodeImages(file string, data []byte) (images []Image, problems problem.List) {
	docs, problems := yamldoc.Decode(file, data)
	for _, doc := range docs {
		if list := yamldoc.Get(doc.Node, "images"); list != nil && list.Tag != "!!null" {
			var more []Image
			d := decoder{doc: doc}
			d.decode(list, reflect.ValueOf(&more).Elem(), "images")
			images, problems = append(images, more...), append(problems, d.problems...)
		}
	}
	if len(problems) == 0 {
		images, problems = checkImages(images)
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return images, nil
}

// checkImages returns those whose condition holds, each under the shortest form of its name.
func checkImages(images []Image) (_ []Image, problems problem.List) {
	images = slices.DeleteFunc(images, func(image Image) bool { return image.When.False })
	for i, image := range images {
		switch named, err := reference.ParseNormalizedNamed(image.Name); {
		case err != nil:
			problems.Errorf(image.At, "%q is not an image's name: write it as the manifests do, in lower case", image.Name)
		case !reference.IsNameOnly(named):
			problems.Errorf(image.At, "the image %s is tagged by its content: write its name alone, as %s",
				image.Name, reference.FamiliarName(named))
		default:
			images[i].Name = reference.FamiliarName(named)
		}
		problems.Add(image.checkRecipe())
		if slices.ContainsFunc(images[:i], func(other Image) bool { return other.Name == images[i].Name }) {
			problems.Errorf(image.At, "the image %s is listed twice: keep one", image.Name)
		}
	}
	return images, problems
}

func (i Image) checkRecipe() (problems problem.List) {
	switch forDockerfile := cmp.Or(i.Dockerfile, i.Target) != "" || len(i.Args) > 0; {
	case len(i.Command) > 0 && forDockerfile:
		problems.Errorf(i.At, "the image %s has a command, so dockerfile, target and args would have no effect: "+
			"keep one or the other", i.Name)
	case len(i.Command) == 0 && len(i.Sources) > 0:
		problems.Errorf(i.At, "the image %s is made from its context: sources is for a command, "+
			"and .dockerignore narrows a context", i.Name)
	case len(i.Command) > 0 && i.Command[0] == "":
		problems.Errorf(i.At, "the command of the image %s starts with an empty word: name a program", i.Name)
	}
	for _, path := range append([]string{i.Context, cmp.Or(i.Dockerfile, ".")}, i.Sources...) {
		if path == "" || filepath.IsAbs(path) || path[0] == '/' {
			problems.Errorf(i.At, "the image %s has the path %q: write a relative one, such as . or web", i.Name, path)
		}
	}
	for name := range i.Args {
		if !isVariable(name) {
			problems.Errorf(i.At, "%q cannot be the name of a build argument: use letters, digits and _", name)
		}
	}
	return problems
}
