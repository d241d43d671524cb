package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

// images lists the images that change, each with the Applications in which it does.
func (c *Comparison) images(secrets *secrets) []Image {
	users := map[[2]string][]string{}
	for _, p := range c.pairs {
		for _, e := range p.edits {
			if e.moves && e.before.owner != p.before {
				continue
			}
			for _, step := range imageSteps(imagesIn(e.before), imagesIn(e.after)) {
				users[step] = append(users[step], printable(e.object().owner.Name))
			}
		}
	}
	images := []Image{}
	for _, step := range slices.SortedFunc(maps.Keys(users), func(a, b [2]string) int {
		return cmp.Or(strings.Compare(cmp.Or(a[1], a[0]), cmp.Or(b[1], b[0])), strings.Compare(a[0], b[0]))
	}) {
		hider := secrets.hider(nil)
		names := slices.Compact(slices.Sorted(slices.Values(users[step])))
		images = append(images, Image{printable(hider.text(step[0])), printable(hider.text(step[1])), names})
	}
	return images
}

// use is an image, and the container that runs it if it has a name.
type use struct{ container, image string }

// imagesIn looks in every kind, since operators' kinds name their images as pods do.
func imagesIn(o *object) (uses []use) {
	if o == nil || slices.Contains([]string{"Secret", "ConfigMap", "CustomResourceDefinition"}, o.id.Kind) {
		return nil
	}
	yamldoc.Walk(yamldoc.Get(o.Node, "spec"), func(node *yaml.Node) {
		if image := cmp.Or(yamldoc.String(node, "image"), yamldoc.String(node, "imageName")); image != "" {
			uses = append(uses, use{yamldoc.String(node, "name"), image})
		}
	})
	if image := yamldoc.String(o.Node, "spec", "package"); image != "" && o.id.Group == "pkg.crossplane.io" {
		uses = append(uses, use{image: image})
	}
	return uses
}

// imageSteps pairs each image of an object with the one that takes its place: in the same container, or else from
// the same repository. One that only comes or goes is paired with nothing.
func imageSteps(before, after []use) (steps [][2]string) {
	repository := func(u use) string {
		name, _, _ := strings.Cut(u.image, "@")
		if i := strings.LastIndex(name, ":"); i > strings.LastIndex(name, "/") {
			return name[:i]
		}
		return name
	}
	for _, match := range []func(a, b use) bool{
		func(a, b use) bool { return a == b },
		func(a, b use) bool { return a.container == b.container },
		func(a, b use) bool { return repository(a) == repository(b) },
	} {
		before = slices.DeleteFunc(before, func(old use) bool {
			i := slices.IndexFunc(after, func(now use) bool { return match(old, now) })
			if i >= 0 && old.image != after[i].image {
				steps = append(steps, [2]string{old.image, after[i].image})
			}
			if i >= 0 {
				after = slices.Delete(after, i, i+1)
			}
			return i >= 0
		})
	}
	for _, old := range before {
		steps = append(steps, [2]string{old.image, ""})
	}
	for _, now := range after {
		steps = append(steps, [2]string{"", now.image})
	}
	return steps
}
