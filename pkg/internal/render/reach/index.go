package reach

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// maxArchive bounds what is read of a packed chart.
const maxArchive = 64 << 20

// signs are what texts show of the need to render them.
type signs struct {
	// namesArgoCD says that an Application, a cluster's Secret or Argo CD's settings may come of them.
	namesArgoCD bool
	// namesRepository says that they may tell an outside chart where to point an Application.
	namesRepository bool
	outside, unsure bool
}

func (s *signs) join(other signs) {
	s.namesArgoCD, s.namesRepository = s.namesArgoCD || other.namesArgoCD, s.namesRepository || other.namesRepository
	s.outside, s.unsure = s.outside || other.outside, s.unsure || other.unsure
}

func (s *signs) read(text []byte) {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	mentions := bytes.Count(text, []byte("argoproj"))
	for _, annotation := range []string{"sync-", "hook", "compare-options", "tracking-id"} {
		if mentions > 0 {
			mentions -= bytes.Count(text, []byte("argocd.argoproj.io/"+annotation))
		}
	}
	s.namesArgoCD = s.namesArgoCD || mentions > 0 || has("argocd-cm")
	hosts := bytes.Count(text, []byte(".github")) + bytes.Count(text, []byte(".gitlab"))
	s.namesRepository = s.namesRepository || bytes.Count(text, []byte(".git")) > hosts ||
		has("repoURL") || has("repoUrl") || has("git@")
}

// isArgos reports whether an outside chart or repository is named after Argo CD.
func isArgos(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "argocd") || strings.Contains(name, "argo-cd")
}

// index is a repository, and the parts of it that have been asked for.
type index struct {
	tree  filetree.Tree
	paths func() []string
	parts sync.Map
}

// part is a file, or a directory with all that is below it. It need not exist.
type part struct {
	once sync.Once
	sum  string
	signs
	// refers has the paths, and remotes the URLs, that its files name.
	refers, remotes []string
}

func (x *index) part(name string) *part {
	known, _ := x.parts.LoadOrStore(name, &part{})
	p := known.(*part)
	p.once.Do(func() {
		for above := name; above != "." && above != "/"; above = path.Dir(above) {
			if x.tree[above].Link != "" {
				p.refers = append(p.refers, ".")
			}
		}
		hash := sha256.New()
		for _, file := range x.below(name) {
			content := x.tree[file]
			hash.Write([]byte(file + "\x00" + content.Link + "\x00" + strconv.Itoa(len(content.Data)) + ":"))
			hash.Write(content.Data)
			p.scan(file, content)
		}
		p.sum = string(hash.Sum(nil))
		p.refers = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(p.refers))), func(other string) bool {
			return name == "." || strings.HasPrefix(other+"/", name+"/")
		})
	})
	return p
}

func (x *index) below(name string) []string {
	if _, isFile := x.tree[name]; isFile {
		return []string{name}
	} else if name == "." {
		return x.paths()
	}
	first, _ := slices.BinarySearch(x.paths(), name+"/")
	last, _ := slices.BinarySearch(x.paths(), name+"0") // the character after a slash
	return x.paths()[first:last]
}

func (p *part) scan(name string, file filetree.File) {
	base, text := path.Base(name), yamldoc.Text(file.Data)
	switch {
	case path.Ext(name) == ".tgz":
		text = p.unpack(file.Data)
	case file.Link != "" || path.Ext(name) == ".jsonnet" || strings.HasPrefix(base, ".argocd-source") ||
		bytes.Contains(text, []byte("builtin")) && bytes.Contains(text, []byte("apiVersion")):
		// The last is the configuration of a kustomize plugin, whose paths start at whichever kustomization uses it.
		p.refers = append(p.refers, ".")
	}
	if path.Ext(name) != ".md" {
		p.read(text)
	}
	isChart := base == "Chart.yaml" || base == "requirements.yaml"
	if strings.HasPrefix(strings.ToLower(base), "kustomization") ||
		isChart && bytes.Contains(text, []byte("dependencies")) {
		p.follow(name, text)
	}
}

func (p *part) unpack(archive []byte) (text []byte) {
	reader, err := gzip.NewReader(bytes.NewReader(archive))
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(reader, maxArchive))
	}
	p.unsure = p.unsure || err != nil || len(text) == maxArchive || bytes.Contains(text, []byte(".tgz\x00"))
	return text
}

// follow takes each text in a kustomization, or in a chart's dependencies, for a path or a URL if it could be one.
func (p *part) follow(name string, text []byte) {
	docs, problems := yamldoc.Decode(name, text)
	if len(problems) > 0 {
		p.refers = append(p.refers, ".")
	}
	for _, doc := range docs {
		if path.Ext(name) == ".yaml" && !strings.HasPrefix(strings.ToLower(path.Base(name)), "kustomization") {
			doc.Node = yamldoc.Get(doc.Node, "dependencies")
		}
		yamldoc.Walk(doc.Node, func(node *yaml.Node) {
			p.namesArgoCD = p.namesArgoCD || isArgos(yamldoc.String(node, "name"))
			value := strings.TrimPrefix(node.Value, "file://")
			if ref, err := fetch.Parse(value); strings.Contains(value, "://") || err == nil && ref.Git != nil ||
				strings.Contains(value, "@") && strings.Contains(value, "/") {
				p.remotes = append(p.remotes, value)
			}
			if !strings.Contains(value, "..") { // which alone leads out of the file's directory
				return
			}
			_, afterKey, _ := strings.Cut(value, "=")
			p.refers = append(p.refers, path.Join(path.Dir(name), value), path.Join(path.Dir(name), afterKey))
		})
	}
}
