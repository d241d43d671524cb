// Package redirect turns a repository's files into the copy that is published, in which all that names the outside
// world names the platform. It works on text, since much of that stands in templates and values, and it moves no line.
package redirect

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
)

const (
	// InCluster is the one server for which Argo CD uses its own cluster's credentials.
	InCluster = "https://kubernetes.default.svc"
	// SecretTypeLabel takes the place of Argo CD's own on a cluster's Secret, so that Argo CD never sees that cluster.
	SecretTypeLabel = "idpbuilder.dev/secret-type"
)

// Rules say what to replace.
type Rules struct {
	// URLs has the published URL of each repository, by each load.RepositoryKey that it has.
	URLs map[string]string
	// Commits has the tag that stands for each pinned commit.
	Commits map[string]string
	// Servers become InCluster.
	Servers []string
	// Namespace is that of the repository's Argo CD, if it is not argocd.
	Namespace string
	// HideClusters relabels the Secrets of clusters, and the selectors that look for them.
	HideClusters bool
}

// Rewriter applies rules.
type Rewriter struct {
	urls map[string]string
	// names are the last parts of the keys, of which a file must have one to be searched for URLs.
	names        []string
	url, base    *regexp.Regexp
	urlOfSecret  *regexp.Regexp
	replacements []replacement
}

// replacement is tried on the texts that hold its word.
type replacement struct {
	word    string
	pattern *regexp.Regexp
	with    string
}

// New prepares rules for use.
func New(rules Rules) *Rewriter {
	const (
		address = `(?:git::)?(?:[a-zA-Z][a-zA-Z+]*://|[\w.-]+@)[\w.@:/~%+-]*[\w/]`
		value   = `\\?["']?\s*[:=]\s*\\?["']?`
		end     = `([^\w.:/-]|$)`
	)
	r := &Rewriter{
		urls: rules.URLs,
		url:  regexp.MustCompile(address + `[{*$]?`),
		// Only a kustomization takes a URL with no protocol.
		base:        regexp.MustCompile(`(?:` + address + `|[\w-]+(?:\.[\w-]+)+[:/][\w.@:/~%+-]*[\w/])[{*$]?`),
		urlOfSecret: regexp.MustCompile(`^[\s"']*url["']?\s*:|[{,][\s"']*url["']?\s*:`),
	}
	for key := range rules.URLs {
		r.names = append(r.names, path.Base(key))
	}
	add := func(word, pattern, with string) {
		r.replacements = append(r.replacements, replacement{word, regexp.MustCompile(pattern), with})
	}
	for _, commit := range slices.Sorted(maps.Keys(rules.Commits)) {
		// The same digits may be an image's tag.
		add(commit, `((?i:revision|ref)`+value+`)`+regexp.QuoteMeta(commit)+end, "${1}"+rules.Commits[commit]+"${2}")
	}
	for _, server := range rules.Servers {
		add(server, regexp.QuoteMeta(server)+`/?`+end, InCluster+"${1}")
	}
	if name := rules.Namespace; name != "" {
		add(name, `((?i:namespace)`+value+`)`+regexp.QuoteMeta(name)+end, "${1}argocd${2}")
	}
	if rules.HideClusters {
		add(load.SecretTypeLabel, regexp.QuoteMeta(load.SecretTypeLabel)+`(`+value+`cluster\b)`, SecretTypeLabel+"${1}")
	}
	return r
}

// Tree returns a copy of the files, rewritten.
func (r *Rewriter) Tree(files filetree.Tree) filetree.Tree {
	rewritten := maps.Clone(files)
	for name, file := range files {
		if !load.IsConfiguration(name) {
			continue
		}
		before := string(yamldoc.Text(file.Data))
		if after := r.Text(name, before); after != before {
			file.Data = []byte(after)
			rewritten[name] = file
		}
	}
	return rewritten
}

// Document returns a rewritten copy of a document, with its lines.
func (r *Rewriter) Document(doc yamldoc.Document) yamldoc.Document {
	doc.Node = yamldoc.Copy(doc.Node)
	isSecret := load.SecretType(doc) != ""
	yamldoc.Walk(doc.Node, func(node *yaml.Node) {
		for _, item := range yamldoc.Items(node) {
			item.Value = r.Text("", item.Value)
		}
		for key, value := range yamldoc.Pairs(node) {
			if value.Value == "" || isSecret && key.Value == "url" {
				continue
			}
			// Some rules go by the key, and one changes it.
			const between = " : "
			before := key.Value + between + value.Value
			if after := r.Text("", before); after != before {
				key.Value, value.Value, _ = strings.Cut(after, between)
				value.Tag = "!!str"
			}
		}
	})
	return doc
}

// Text rewrites the text of the named file.
func (r *Rewriter) Text(name, text string) string {
	lower := strings.ToLower(text)
	if slices.ContainsFunc(r.names, func(name string) bool { return strings.Contains(lower, name) }) {
		text = r.repositories(strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization"), text)
	}
	for _, one := range r.replacements {
		if strings.Contains(text, one.word) {
			text = one.pattern.ReplaceAllString(text, one.with)
		}
	}
	return text
}

func (r *Rewriter) repositories(isKustomization bool, text string) string {
	pattern := r.url
	if isKustomization {
		pattern = r.base
	}
	// A login that is meant for the real repository would be refused by Gitea.
	hasLogins := strings.Contains(text, load.SecretTypeLabel)
	var out strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, "/") && (!hasLogins || !r.urlOfSecret.MatchString(line)) {
			line = pattern.ReplaceAllStringFunc(line, func(url string) string { return r.repository(isKustomization, url) })
		}
		out.WriteString(line)
	}
	return out.String()
}

// repository leaves alone a URL that goes on, as that of a web page or a pattern does. In a kustomization, what
// follows is a directory.
func (r *Rewriter) repository(isKustomization bool, url string) string {
	if published := r.urls[load.RepositoryKey(url)]; published != "" || !isKustomization {
		return cmp.Or(published, url)
	}
	for end := strings.LastIndex(url, "/"); end > 0; end = strings.LastIndex(url[:end], "/") {
		dir := strings.TrimLeft(url[end:], "/")
		first, _, _ := strings.Cut(dir, "/")
		isPage := slices.Contains([]string{"-", "blob", "tree", "raw", "releases", "issues", "archive"}, first)
		if published := r.urls[load.RepositoryKey(url[:end])]; published != "" && !isPage {
			return published + "//" + dir
		}
	}
	return url
}
