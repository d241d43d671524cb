package tree

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/redirect"
	"github.com/idpbuilder/idpbuilder/pkg/internal/render"
)

// Exclusion is a kind of reason for which one of a repository's Applications is not run.
type Exclusion int

// The kinds of exclusion.
const (
	// Asked is by --skip.
	Asked Exclusion = iota + 1
	// Elsewhere is for another cluster.
	Elsewhere
	// Replaces would take the place of a part of the platform. The Applications that it makes still run.
	Replaces
)

// judge decides which of a repository's Applications run.
type judge struct {
	skip  []string
	whole bool
	// local has the names and servers of the local cluster.
	local    []string
	platform platform
}

func newJudge(options Options, clusters []render.Cluster) judge {
	j := judge{
		skip: options.Plan.Overrides.Repositories.Skip, whole: options.Whole, platform: newPlatform(options.Plan),
		local: []string{"", "in-cluster", redirect.InCluster},
	}
	for _, cluster := range clusters {
		if cluster.Server == redirect.InCluster {
			j.local = append(j.local, cluster.Name)
		}
	}
	if survey := options.Plan.Overrides.Survey; survey != nil && survey.Cluster != nil {
		j.local = append(j.local, survey.Cluster.Server)
	}
	return j
}

// SkipMatches reports whether a value of --skip, with or without its "!", is about an Application.
func SkipMatches(pattern, name string) bool {
	matches, _ := path.Match(strings.TrimPrefix(pattern, "!"), name) // The flag's value has been checked.
	return matches
}

// wish returns the last value of --skip that is about an Application, or nothing.
func (j judge) wish(name string) string {
	for _, pattern := range slices.Backward(j.skip) {
		if SkipMatches(pattern, name) {
			return pattern
		}
	}
	return ""
}

// before goes by the Application alone, and reports whether it is to be rendered.
func (j judge) before(n *node) bool {
	destination := yamldoc.Get(n.Node, "spec", "destination")
	cluster := cmp.Or(strings.TrimRight(yamldoc.String(destination, "server"), "/"), yamldoc.String(destination, "name"))
	if !slices.Contains(j.local, cluster) {
		n.Cluster = cluster
	}
	switch wish := j.wish(n.Name()); {
	case !n.Package.IsRepo():
	case n.above != nil && n.above.Exclusion == Elsewhere:
		n.Exclusion, n.Excluded, n.Cluster = Elsewhere, n.above.Excluded, cmp.Or(n.Cluster, n.above.Cluster)
	case n.Cluster != "":
		n.Exclusion, n.Excluded = Elsewhere, "it is for the cluster "+n.Cluster
	case wish != "" && wish[0] != '!':
		n.Exclusion, n.Excluded = Asked, "--skip "+wish
	case n.Generated && n.above.Exclusion == Asked:
		n.Exclusion, n.Excluded = Asked, n.above.Excluded
	}
	if n.Exclusion == Elsewhere {
		wish := j.wish(n.Name())
		return j.whole && (wish == "" || wish[0] == '!')
	}
	// A set that is skipped goes on generating, so its Applications must be known.
	return n.Exclusion == 0 || n.IsSet()
}

// after goes by what an Application deploys.
func (j judge) after(n *node) {
	if !n.Package.IsRepo() || n.Exclusion != 0 || n.IsSet() || j.wish(n.Name()) != "" {
		return
	}
	if part := j.platform.replacedBy(n.Application); part != "" {
		n.Exclusion, n.Excluded = Replaces, "it would replace the platform's "+part
	}
}
