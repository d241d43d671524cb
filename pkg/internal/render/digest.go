package render

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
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
	// places is what the output's files and lines take from the request, which is no part of its digest.
	places any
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
}

func (t trace) inputs(req request) inputs {
	in := inputs{variables: slices.Sorted(maps.Keys(t.Variables))}
	for o, asked := range t.Asked {
		one := reading{source: slices.Index(req.sources, o), origin: o}
		one.asked = slices.SortedFunc(maps.Keys(asked), func(a, b question) int {
			return cmp.Or(cmp.Compare(a.Verb, b.Verb), cmp.Compare(a.Name, b.Name))
		})
		in.readings = append(in.readings, one)
	}
	slices.SortFunc(in.readings, func(a, b reading) int {
		if a.source != b.source {
			return cmp.Compare(a.source, b.source)
		}
		return cmp.Compare(fmt.Sprint(a.origin), fmt.Sprint(b.origin))
	})
	return in
}

// answers puts the questions of a render again. While state stays the same, so does the output with its places.
// digest leaves out what was only looked at: a file that matters is also read.
func (r *Renderer) answers(ctx context.Context, key sum, req request, in inputs) (state sum, digest string) {
	used, seen := sha256.New(), sha256.New()
	used.Write(key[:])
	if req.places != nil {
		writeAll(seen, fmt.Sprint(req.places))
	}
	for _, one := range in.readings {
		if one.source >= 0 {
			one.origin = req.sources[one.source]
			if slices.Contains(in.variables, "ARGOCD_APP_SOURCE_REPO_URL") {
				writeAll(used, one.origin.URL)
			}
			if slices.Contains(in.variables, "ARGOCD_APP_SOURCE_TARGET_REVISION") {
				writeAll(used, one.origin.Version)
			}
		}
		repo, err := r.open(ctx, one.origin)
		if err != nil {
			writeAll(seen, "absent")
			continue
		}
		writeAll(seen, repo.label)
		writeAll(used, "revision", repo.revision)
		if files, ok := repo.storage.(*memory); ok {
			for _, q := range one.asked {
				files.answer(q, used, seen)
			}
		}
	}
	content := used.Sum(nil)
	seen.Write(content)
	isRevision := func(name string) bool { return strings.HasPrefix(name, "ARGOCD_APP_REVISION") }
	if slices.ContainsFunc(in.variables, isRevision) {
		return sum(seen.Sum(nil)), ""
	}
	return sum(seen.Sum(nil)), hex.EncodeToString(content)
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
		hash := sha256.Sum256(m.tree[name].Data)
		known, _ = m.sums.LoadOrStore(name, string(hash[:]))
	}
	return known.(string)
}

// writeAll adds texts to a hash, each with its length.
func writeAll(hash io.Writer, texts ...string) {
	for _, text := range texts {
		_, _ = io.WriteString(hash, strconv.Itoa(len(text))+":"+text) // A hash never fails.
	}
}
