package check

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/check/inventory"
)

// finding is a problem, or something that could not be checked.
type finding struct {
	problem.Problem
	app *application
	// gist is the message without the names that differ among the copies of one written object.
	gist string
	// other is a second object that it names.
	other string
	// shared marks one whose cause is not where it is met, so that it is said at the first such place only.
	shared bool
	// doubtful marks an error that a real cluster might not share.
	doubtful bool
	// always marks one that is reported even for a package that the run is not about.
	always bool
	// unchecked says what could not be checked. The message then says why, and there is no severity.
	unchecked string
}

// findings collects those of one check.
type findings []*finding

// add adds a finding about an object. Its text follows the object's name.
func (f *findings) add(severity problem.Severity, rule string, o *object, at *yaml.Node, text string) *finding {
	one := f.adopt(o, problem.Problem{Place: o.At(at), Severity: severity, Rule: rule, Message: o.title() + " " + text})
	one.gist = text
	return one
}

func (f *findings) errorf(rule string, o *object, at *yaml.Node, format string, args ...any) *finding {
	return f.add(problem.Error, rule, o, at, fmt.Sprintf(format, args...))
}

func (f *findings) warnf(rule string, o *object, at *yaml.Node, format string, args ...any) *finding {
	return f.add(problem.Warning, rule, o, at, fmt.Sprintf(format, args...))
}

// adopt adds a problem that was found elsewhere.
func (f *findings) adopt(o *object, p problem.Problem) *finding {
	if p.Object = nameOf(o.ID); !o.app.direct {
		p.Application = o.app.Name()
	}
	_, gist, named := strings.Cut(p.Message, o.ID.Kind+" "+o.ID.Name+":")
	if !named {
		gist = p.Message
	}
	one := &finding{Problem: p, app: o.app, gist: gist, doubtful: !o.appliedAtOnce}
	*f = append(*f, one)
	return one
}

// skip notes that something about an object was not checked.
func (f *findings) skip(o *object, what, why string) {
	f.adopt(o, problem.Problem{Place: o.At(nil), Message: why}).unchecked = what
}

// gap adds a reference that nothing is known to satisfy.
func (f *findings) gap(o *object, gap inventory.Gap) {
	switch {
	case gap.Maker == "" && gap.Wanted.Name == "":
		f.add(problem.Warning, gap.Rule, o, gap.At, gap.Text)
	case gap.Maker == "":
		f.add(problem.Warning, gap.Rule, o, gap.At, gap.Text).other = nameOf(gap.Wanted)
	case gap.Wanted.Name == "":
		f.skip(o, "the pods of "+o.title(), gap.Maker)
	default:
		f.skip(o, inventory.Describe(gap.Wanted), gap.Maker)
	}
}

// nameOf returns KIND/NAMESPACE/NAME or KIND/NAME.
func nameOf(id yamldoc.Identity) string { return path.Join(id.Kind, id.Namespace, id.Name) }

// firstOf returns the first of some keys' values that is there, for a finding to point at, or else the node.
func firstOf(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		if found := yamldoc.Get(node, key); found != nil {
			return found
		}
	}
	return node
}

// nearest follows keys as far as they go.
func nearest(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		node = cmp.Or(yamldoc.Get(node, key), node)
	}
	return node
}
