package workflow

import (
	"crypto/sha256"
	"fmt"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
)

// Session is what a successful run knows about its cluster.
type Session struct {
	engine   *cluster.Engine
	client   *kube.Client
	platform settings.Platform
	// core is a digest of the core's objects.
	core [sha256.Size]byte
}

func coreDigest(p *plan.Plan) [sha256.Size]byte {
	var all []any
	for _, component := range core.Components() {
		for _, object := range p.Core[component] {
			all = append(all, object.Unstructured().Object)
		}
	}
	return sha256.Sum256(fmt.Append(nil, all...))
}
