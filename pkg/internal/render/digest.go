package render

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

type sum = [sha256.Size]byte

// request is what decides an output, apart from files.
type request struct {
	// options has no Git source's URL or revision, so that it is the same for every copy of a repository.
	options any
	// sources are the Git sources that were left out.
	sources []origin
}

func applicationRequest(app yamldoc.Document, spec *argo.ApplicationSpec) request {
	var (
		origins []origin
		sources = slices.Clone(spec.GetSources())
	)
	for i, src := range sources {
		if src.IsHelm() || src.IsOCI() || src.RepoURL == "" {
			continue
		}
		o := origin{Kind: gitOrigin, URL: src.RepoURL, Version: src.TargetRevision, TagPrefix: src.TagPrefix}
		if !slices.Contains(origins, o) {
			origins = append(origins, o)
		}
		sources[i].RepoURL, sources[i].TargetRevision, sources[i].TagPrefix = strconv.Itoa(slices.Index(origins, o)), "", ""
	}
	namespace := cmp.Or(app.Namespace(), argoNamespace)
	options := []any{app.Name(), namespace, spec.Destination.Namespace, spec.GetProject(), sources}
	return request{options: options, sources: origins}
}

func (r *Renderer) key(req request) sum {
	text, _ := json.Marshal([]any{req.options, r.KubeVersion, r.buildOptions(), r.Repeatable}) // It was read from JSON.
	return sha256.Sum256(text)
}

// inputs is a trace in a fixed order, which can be put to another Renderer for another request with the same key.
type inputs struct {
	readings  []reading
	variables []string
}

type reading struct {
	// source is an index into the request's sources, or else -1 and origin is set.
	source int
	origin origin
	asked  []question
	// state stands for the answers, to these questions and to all before them.
	state sum
}

func (t *trace) inputs(req request) inputs {
	in := inputs{variables: slices.Sorted(maps.Keys(t.Variables))}
	for _, o := range t.Opened {
		one := reading{source: slices.Index(req.sources, o), origin: o}
		one.asked = slices.SortedFunc(maps.Keys(t.Asked[o]), func(a, b question) int {
			return cmp.Or(cmp.Compare(a.Verb, b.Verb), cmp.Compare(a.Name, b.Name))
		})
		in.readings = append(in.readings, one)
	}
	return in
}

// answers are hashes of what a render's surroundings say. While both stay the same, so does the output with its places.
// used leaves out what was only looked at: a file that matters is also read.
type answers struct{ used, seen hash.Hash }

func newAnswers(key sum) answers {
	a := answers{sha256.New(), sha256.New()}
	a.used.Write(key[:])
	return a
}

// record notes the answers to a render's questions, and returns its digest.
func (r *Renderer) record(ctx context.Context, key sum, req request, in inputs) (digest string) {
	a := newAnswers(key)
	for i, one := range in.readings {
		in.readings[i].state = r.ask(ctx, a, req, one, in.variables)
	}
	isRevision := func(name string) bool { return strings.HasPrefix(name, "ARGOCD_APP_REVISION") }
	if slices.ContainsFunc(in.variables, isRevision) {
		return ""
	}
	return hex.EncodeToString(a.used.Sum(nil))
}

// isCurrent puts the questions again. It stops at the first other answer, so that it opens only what a new render
// would: a kustomization that has changed may no longer name the base that it did.
func (r *Renderer) isCurrent(ctx context.Context, key sum, req request, in inputs) bool {
	a := newAnswers(key)
	return !slices.ContainsFunc(in.readings, func(one reading) bool {
		return r.ask(ctx, a, req, one, in.variables) != one.state
	})
}

// ask adds the answers of one origin, and returns the state so far.
func (r *Renderer) ask(ctx context.Context, a answers, req request, one reading, variables []string) sum {
	if one.source >= 0 {
		one.origin = req.sources[one.source]
		if slices.Contains(variables, "ARGOCD_APP_SOURCE_REPO_URL") {
			writeAll(a.used, one.origin.URL)
		}
		if slices.Contains(variables, "ARGOCD_APP_SOURCE_TARGET_REVISION") {
			writeAll(a.used, one.origin.Version)
		}
	}
	if repo, err := r.open(ctx, one.origin); err != nil {
		writeAll(a.seen, "absent")
	} else {
		writeAll(a.seen, repo.label)
		writeAll(a.used, "revision", repo.revision)
		if files, ok := repo.storage.(*memory); ok {
			for _, q := range one.asked {
				files.answer(q, a.used, a.seen)
			}
		}
	}
	return sha256.Sum256(a.seen.Sum(a.used.Sum(nil)))
}

func (m *memory) answer(q question, used, seen io.Writer) {
	mode := func(name string) string {
		mode, _, err := m.stat(name)
		return strconv.FormatBool(err == nil) + strconv.Itoa(int(mode))
	}
	switch q.Verb {
	case askContent:
		writeAll(used, q.Name, m.sum(q.Name))
		writeAll(seen, mode(q.Name))
	case askLink:
		writeAll(used, q.Name, m.tree[q.Name].Link)
	case askMode:
		writeAll(seen, mode(q.Name))
	case askList:
		writeAll(seen, mode(q.Name), strconv.Itoa(len(m.dirs[q.Name])))
		for _, name := range m.dirs[q.Name] {
			writeAll(seen, name, mode(path.Join(q.Name, name)))
		}
	}
}

// sum returns a hash of a file, which many Applications may read.
func (m *memory) sum(name string) string {
	known, ok := m.sums.Load(name)
	if !ok {
		content := sha256.Sum256(m.tree[name].Data)
		known, _ = m.sums.LoadOrStore(name, string(content[:]))
	}
	return known.(string)
}

// writeAll adds texts to a hash, each with its length.
func writeAll(to io.Writer, texts ...string) {
	for _, text := range texts {
		_, _ = io.WriteString(to, strconv.Itoa(len(text))+":"+text) // A hash never fails.
	}
}
