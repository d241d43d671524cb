// Package render works out what Argo CD would deploy, with no cluster and no other program.
package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render/limit"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

const (
	// maxHeld bounds the documents of one Renderer, which its caller keeps, by yamldoc.Size.
	maxHeld int64 = 256 << 20
	// allowance is how much of each Application is not counted, so that there may be many small ones.
	allowance int64 = 32 << 10
)

// ErrUnsupported is matched by the error for what Argo CD may well render, and cannot be rendered here.
var ErrUnsupported = errors.New("not rendered")

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// Renderer renders Applications and expands ApplicationSets. It is safe for concurrent use, and
// fetches each outside source once. Its fields must not change after its first use, and it must be closed.
//
// It reads plain directories itself, since yamldoc bounds what they can take. Whatever runs a user's
// template or kustomization is done by a worker: see IsSubprocess.
type Renderer struct {
	// Own, if it is set, is asked first about every Git repository, and returns nil for one that is not the
	// user's. It is called concurrently. Its errors may be problems with no place.
	Own func(repoURL, revision string) (*Files, error)
	// Local holds directories as they will be published, by repoURL.
	Local map[string]filetree.Tree
	// Fetcher gets outside Git sources. Charts and files share its cache directory and its Offline.
	Fetcher fetch.Fetcher
	// LocalOnly makes whatever needs a network unsupported, whether or not it is cached.
	LocalOnly bool
	// KubeVersion is what charts are told. It defaults to that of a new cluster.
	KubeVersion string
	// BuildOptions is argocd-cm's kustomize.buildOptions. It defaults to the platform's own, --enable-helm.
	BuildOptions string
	// Clusters are those for which Argo CD has a Secret.
	Clusters []Cluster
	// Repeatable gives templates stand-ins for random values and the time. The result is only fit to be compared.
	Repeatable bool
	// Cache, if it is set, is shared with other Renderers, and outlives this one.
	Cache *Cache

	memo memo
	// held is the size of all the documents that it has returned.
	held atomic.Int64
	// private stands in for a Cache that is not set.
	private Cache
	// outside pins the Cache's fetches, so that one render sees one state of the world.
	outside    *memo
	pinOutside sync.Once
	// parent is set inside a worker.
	parent *parent
	// transport replaces the default for charts and files.
	transport http.RoundTripper
}

// Files is one of the user's repositories at one revision.
type Files struct {
	// Label goes before each path in places and messages, unless it is ".".
	Label string
	// Tree must not change. One map should stand for one content, since each is indexed.
	Tree filetree.Tree
}

// Output is what a render gives. Its nodes may be shared with other outputs, and must not be changed.
type Output struct {
	Documents []yamldoc.Document
	// Tests are the objects that helm test would run. Argo CD applies none of them.
	Tests []yamldoc.Document
	// Templated is set if Helm, kustomize or Jsonnet made any of the objects.
	Templated bool
	// Text is set in place of Documents by Build.
	Text     []byte
	Warnings problem.List
	// Read has the user's own files that were read, in order and named as places are. It is set after an error too.
	Read []string
	// Digest stands for the options and the content that the Documents come from, and for no other file.
	// It is empty if they depend on the commit itself, and for an ApplicationSet.
	Digest string
	// Varies names the template functions that were called and give another result each time.
	Varies []string
}

// Close ends the Renderer's workers, unless they are its Cache's.
func (r *Renderer) Close() { r.private.Close() }

func (r *Renderer) cache() *Cache { return cmp.Or(r.Cache, &r.private) }

// hold counts the documents of one Application or set, and refuses those that pass the limit.
func (r *Renderer) hold(size int64) error {
	if most := limit.Scaled(maxHeld); r.held.Add(max(0, size-limit.Scaled(allowance))) > most {
		return limitFault("its objects and those before them take more than %d MiB, which is the limit: %s",
			most>>20, raiseLimits)
	}
	return nil
}

func sizeOf(docs []yamldoc.Document) int64 { return int64(yamldoc.Size(docs...)) }

// convert copies a value into another type through JSON.
func convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
