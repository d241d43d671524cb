package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

const (
	// maxProblems is how many errors, and how many warnings, one object gets.
	maxProblems = 100
	// maxQuoted is the length of the longest value that a message repeats.
	maxQuoted = 100
	quoteIt   = ": put it in quotes"
)

// report turns what the API server's code says of a document into problems with places.
type report struct {
	doc      yamldoc.Document
	problems problem.List
}

func (r *report) full(severity problem.Severity) bool {
	return len(r.problems) >= maxProblems && len(r.problems.Of(severity)) >= maxProblems
}

func (r *report) add(severity problem.Severity, rule string, at *yaml.Node, path, text string) {
	parts := []string{strings.TrimSpace(r.doc.Kind() + " " + r.doc.Name()), path, text}
	message := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
	p := problem.Problem{Place: r.doc.At(at), Severity: severity, Rule: rule, Message: message}
	if !r.full(severity) && !slices.Contains(r.problems, p) {
		r.problems = append(r.problems, p)
	}
}

// guard runs code that was written for a server, which answers a panic with an error and carries on.
func (r *report) guard(check func()) {
	defer func() {
		if cause := recover(); cause != nil {
			r.add(problem.Warning, RuleInvalid, nil, "", fmt.Sprint("Kubernetes's validation failed on it: ", cause))
		}
	}()
	check()
}

func (r *report) apiVersion(severity problem.Severity, rule, format string, args ...any) {
	r.add(severity, rule, yamldoc.Get(r.doc.Node, "apiVersion"), "", r.doc.APIVersion()+" "+fmt.Sprintf(format, args...))
}

// undecodable reports each value that its field's type cannot hold. The decoder's error names only the first.
func (r *report) undecodable(root *rootOutline, first error) {
	visitor{leaf: func(at, node *yaml.Node, o *outline, path *field.Path) {
		if o.goType == nil {
			return
		}
		err := kjson.UnmarshalCaseSensitivePreserveInts(jsonOf(node), reflect.New(o.goType).Interface())
		if err == nil {
			return
		}
		text := strings.TrimPrefix(err.Error(), "json: ")
		if node.Kind == yaml.ScalarNode && o.goType.Kind() == reflect.String {
			text += quoteIt
		} else if r.doc.Kind() == "Secret" && o.goType == reflect.TypeFor[[]byte]() {
			text += ": encode it in base64, or move it to stringData"
		}
		r.add(problem.Error, RuleInvalid, at, pathText(path), text)
	}}.walk(r.doc.Node, r.doc.Node, root.outline, nil)
	if r.problems.Err() == nil {
		r.add(problem.Error, RuleInvalid, nil, "", first.Error())
	}
}

// faults reports the server's errors.
func (r *report) faults(severity problem.Severity, rule string, errs field.ErrorList) {
	value := func(err *field.Error) string {
		text, _ := err.BadValue.(string)
		return text
	}
	// They come in the order of Go's maps, and the same ones must be kept each time.
	slices.SortStableFunc(errs, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Detail, b.Detail), cmp.Compare(value(a), value(b)))
	})
	// A value of the wrong type fails each of a schema's alternatives, and saying so once is enough.
	mistyped := map[string]*field.Error{}
	for _, err := range errs {
		if err.Type == field.ErrorTypeTypeInvalid && mistyped[err.Field] == nil {
			mistyped[err.Field] = err
		}
	}
	for _, err := range errs {
		if r.full(severity) {
			return
		}
		path := err.Field
		if path == "<nil>" {
			// An error about a choice of schemas has its path in its text.
			quoted, _ := strconv.QuotedPrefix(err.Detail)
			path, _ = strconv.Unquote(quoted)
		}
		if first := mistyped[path]; first != nil && first != err {
			continue
		}
		where := locate(r.doc.Node, path, err.BadValue)
		r.add(severity, rule, where.at, path, r.body(*err, where.node)+hint(err, where.node))
	}
}

// body is an error in the server's words, without a value that is long or may be a secret.
func (r *report) body(err field.Error, node *yaml.Node) string {
	// An error about a Pod's update ends in a diff.
	err.Detail, _, _ = strings.Cut(err.Detail, "\n")
	secret := regexp.MustCompile(`(?i)(password|secret|token)\]?$`).MatchString(err.Field) && node.Value == err.BadValue
	if secret {
		err.Detail = strings.ReplaceAll(err.Detail, strconv.Quote(node.Value), "(hidden)")
	}
	text, _ := json.Marshal(err.BadValue)
	if secret || len(text) > maxQuoted || r.doc.Kind() == "Secret" || err.Field == "<nil>" {
		err.BadValue = field.OmitValueType{}
	}
	return err.ErrorBody()
}

func hint(err *field.Error, node *yaml.Node) string {
	switch {
	case node.Kind != yaml.ScalarNode || yamldoc.Value(node) == nil:
	case err.Type == field.ErrorTypeTypeInvalid && strings.Contains(err.Detail, "must be of type string"):
		return quoteIt
	case err.Type == field.ErrorTypeNotSupported:
		var supported []string
		for i, part := range strings.Split(err.Detail, `"`) {
			if i%2 == 1 {
				supported = append(supported, part)
			}
		}
		return problem.Suggest(node.Value, supported)
	}
	return ""
}

func pathText(path *field.Path) string {
	if path == nil {
		return ""
	}
	return path.String()
}

// without returns the errors that are not among some others.
func without(errs, others field.ErrorList) field.ErrorList {
	said := map[string]bool{}
	for _, err := range others {
		said[err.Error()] = true
	}
	return slices.DeleteFunc(errs, func(err *field.Error) bool { return said[err.Error()] })
}
