package diff

import (
	"fmt"
	"strings"
)

// Report is what a comparison has found. Its JSON form is what diff prints, and its lists are never null.
// No text in it has a Secret's value or a control character.
type Report struct {
	// Base says in words what the working copy was compared with.
	Base string `json:"base"`
	// Changed says that something differs, or that the change may reach something that could not be compared.
	Changed     bool          `json:"changed"`
	Summary     Summary       `json:"summary"`
	Dangers     []Danger      `json:"dangers"`
	Images      []Image       `json:"images"`
	NotCompared []NotCompared `json:"notCompared"`
	Varying     []Varying     `json:"varying"`
	// Notes say what else limits the comparison.
	Notes []string `json:"notes"`
	// Applications are those that differ, each after those above it.
	Applications []Application `json:"applications"`
}

// Note adds to the notes.
func (r *Report) Note(format string, args ...any) {
	r.Notes = append(r.Notes, printable(fmt.Sprintf(format, args...)))
}

// Summary counts the Applications, ApplicationSets included, and the objects that they deploy.
type Summary struct {
	Applications struct {
		Counts
		Unchanged int `json:"unchanged"`
	} `json:"applications"`
	Objects struct {
		Counts
		Moved int `json:"moved"`
	} `json:"objects"`
}

// Counts has the changes that both Applications and objects can have.
type Counts struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
	Changed int `json:"changed"`
}

func (c *Counts) add(change Change) {
	switch change {
	case Added:
		c.Added++
	case Removed:
		c.Removed++
	case Changed:
		c.Changed++
	}
}

// Change says what becomes of an Application or an object.
type Change string

// The changes. An object that moves is listed under both Applications, and its lines are under the new one.
const (
	Added   Change = "added"
	Removed Change = "removed"
	Changed Change = "changed"
	Moved   Change = "moved"
)

// Application is an owner that differs.
type Application struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Path has the names from its root down to itself.
	Path      []string `json:"path"`
	Change    Change   `json:"change"`
	Dangerous bool     `json:"dangerous"`
	// Definition is the Application itself, if that differs.
	Definition *Object  `json:"definition,omitempty"`
	Objects    []Object `json:"objects"`
}

// All returns its definition, if that differs, and its objects.
func (a Application) All() []Object {
	if a.Definition == nil {
		return a.Objects
	}
	return append([]Object{*a.Definition}, a.Objects...)
}

// Object is an object that differs.
type Object struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	Change     Change `json:"change"`
	Dangerous  bool   `json:"dangerous"`
	// From or To names the other owner of an object that moves.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Fields are the paths of what differs in an object that both sides have.
	Fields []string `json:"fields"`
	// Keys is set for a Secret.
	Keys *Keys `json:"keys,omitempty"`
	// Diff is Hunks as a unified diff.
	Diff  string `json:"diff"`
	Hunks []Hunk `json:"-"`
	// Lines has the whole object.
	Lines []Line `json:"-"`
}

func (o Object) String() string { return describe(o.Kind, o.Namespace, o.Name) }

func describe(kind, namespace, name string) string {
	return kind + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}

// Keys are those of a Secret whose values differ.
type Keys struct {
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	Changed []string `json:"changed"`
}

// Danger is a change that may not deploy, or may destroy something.
type Danger struct {
	Kind        string `json:"kind"`
	Application string `json:"application,omitempty"`
	Object      string `json:"object,omitempty"`
	Message     string `json:"message"`
}

// The kinds of danger, the gravest first.
const (
	PrunedDanger    = "pruned"
	ImmutableDanger = "immutable-field"
	FindingDanger   = "finding"
	MovedDanger     = "moved"
)

// Image is one that comes, goes or takes another's place.
type Image struct {
	From         string   `json:"from"`
	To           string   `json:"to"`
	Applications []string `json:"applications"`
}

// NotCompared is something that may differ, and could not be rendered.
type NotCompared struct {
	Application string `json:"application,omitempty"`
	// Side is before, after or both.
	Side   string `json:"side"`
	Reason string `json:"reason"`
	// Excluded says that the user has left it out.
	Excluded bool `json:"excluded"`
	// Untouched says that its own spec and files have not changed. Applications that it makes might have.
	Untouched bool `json:"untouched"`
}

// Varying is an Application whose templates make random values or read the clock.
type Varying struct {
	Application string   `json:"application"`
	Functions   []string `json:"functions"`
}
