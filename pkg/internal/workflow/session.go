package workflow

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/existing"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/imagecache"
)

// Session is what a series of runs knows of its cluster. A run that fails takes nothing away from it.
// Its zero value is ready for use, by one run at a time.
type Session struct {
	// name and context are the request's, by which target was opened.
	name, context string
	target        target.Target
	// client and core stand for the boot of the cluster, and the plan of the core, that coreIsCurrent speaks of.
	client        *kube.Client
	core          [sha256.Size]byte
	coreIsCurrent bool
}

// openTarget is the one place that chooses between the kinds of target.
func openTarget(ctx context.Context, name, kubeContext string, reporter progress.Reporter) (target.Target, error) {
	if kubeContext != "" {
		return existing.Open(kubeContext)
	}
	cache, on := imageCache()
	if !on {
		cache = imagecache.Cache{}
	}
	return kind.Open(ctx, name, cache, reporter.Debug), nil
}

// open returns the cluster that a request names.
func (s *Session) open(ctx context.Context, request Request, reporter progress.Reporter) (_ target.Target, err error) {
	// A target that no run has got as far as applying to may be one whose engine did not answer.
	if s.client == nil || s.name != request.Name || s.context != request.Context {
		*s = Session{name: request.Name, context: request.Context}
		s.target, err = openTarget(ctx, request.Name, request.Context, reporter)
	}
	return s.target, err
}

// hasSeenOtherBoot reports whether a node has restarted since an earlier run of the series.
func (s *Session) hasSeenOtherBoot(now target.Status) bool {
	return s.client != nil && s.client != now.Client && len(now.Restarts) > 0
}

// begin reports whether an earlier run has brought the core to this plan, since the cluster last started.
func (s *Session) begin(client *kube.Client, p *plan.Plan) bool {
	if digest := coreDigest(p); client != s.client || digest != s.core {
		s.client, s.core, s.coreIsCurrent = client, digest, false
	}
	return s.coreIsCurrent
}

func coreDigest(p *plan.Plan) [sha256.Size]byte {
	all := []any{p.Platform}
	for _, component := range core.Components() {
		for _, object := range p.Core[component] {
			all = append(all, object.Unstructured().Object)
		}
	}
	return sha256.Sum256(fmt.Append(nil, all...))
}
