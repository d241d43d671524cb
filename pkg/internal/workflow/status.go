package workflow

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/apply"
	"github.com/idpbuilder/idpbuilder/pkg/internal/apply/volumes"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/assess"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/links"
)

// Application is how an Application or ApplicationSet stands.
type Application = wait.Application

// KeptVolume is data that no source asks for any more.
type KeptVolume = volumes.Kept

// IsHealthy reports whether an Application runs what was applied, and is healthy.
func IsHealthy(app Application) bool { return app.State == assess.Healthy }

// IsHeldBack reports whether an Application's change is applied and, by its owner's choice, not running.
// Its Message says why.
func IsHeldBack(app Application) bool {
	return app.State == assess.Manual || app.State == assess.Paused
}

// IsSkipped reports whether an Application of a repository is left out on purpose. Its Message says why.
func IsSkipped(app Application) bool { return app.State == assess.Skipped }

// IsUnready reports whether an Application is neither healthy, nor held back, nor skipped.
func IsUnready(app Application) bool { return !IsHealthy(app) && !IsHeldBack(app) && !IsSkipped(app) }

// Status is how a platform stands. Its JSON form is what status prints.
type Status struct {
	Cluster      string           `json:"cluster"`
	Healthy      bool             `json:"healthy"`
	URLs         []Link           `json:"urls"`
	Core         []wait.Component `json:"core"`
	Packages     []string         `json:"packages"`
	Applications []Application    `json:"applications"`
	Diagnoses    []Diagnosis      `json:"diagnoses"`
	// Services are the Applications that no package has, such as those that the portal makes. One that is not healthy
	// has a diagnosis of its own, and leaves the platform healthy.
	Services         []Application `json:"services"`
	ServiceDiagnoses []Diagnosis   `json:"serviceDiagnoses"`
	// Repositories are those among the Packages that --repo has named.
	Repositories []string `json:"repositories,omitempty"`
	// Warnings do not make it unhealthy.
	Warnings    []string     `json:"warnings"`
	KeptVolumes []KeptVolume `json:"keptVolumes"`
}

// Diagnosis explains one thing that is not healthy.
type Diagnosis struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Status looks at the platform, and changes nothing.
func (p *Platform) Status(ctx context.Context) (*Status, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	installed, login, err := p.installedPlan(ctx)
	if err != nil {
		return nil, err
	}
	found, err := wait.Inspect(ctx, p.client, p.Record, wait.Known(installed), p.restarts)
	if err != nil {
		return nil, err
	}
	status := &Status{
		Cluster: p.Name, URLs: installedLinks(installed, p.Record), Core: found.Core, Applications: found.Applications,
		Services: found.Others, ServiceDiagnoses: []Diagnosis{},
		KeptVolumes: volumes.List(found.Cluster, p.Record),
		Packages:    []string{}, Diagnoses: []Diagnosis{}, Warnings: []string{}, // JSON has [], not null
	}
	for _, pkg := range p.Record.Packages {
		status.Packages = append(status.Packages, pkg.Name)
	}
	status.Repositories = wait.Known(installed).Names
	if wait.Locate(found.Unready, installed); !installed.Platform.Existing.On {
		pointAtEngine(ctx, found.Unready)
	}
	localPaths := plan.LocalPaths(installed.Packages)
	for _, unready := range found.Unready {
		status.Diagnoses = append(status.Diagnoses, Diagnosis{unready.Name, localPaths(unready.Findings.Report(""))})
	}
	for _, unready := range found.OthersUnready {
		status.ServiceDiagnoses = append(status.ServiceDiagnoses, Diagnosis{unready.Name, unready.Findings.Report("")})
	}
	for _, old := range p.Record.Obsolete {
		status.Diagnoses = append(status.Diagnoses, Diagnosis{"removal from " + old.Name, apply.Unfinished(p.Record, old)})
	}

	dead := links.Check(ctx, p.client, found.Cluster, installed.Platform, login.CACert, urlsOf(status.URLs))
	if len(dead) > 0 && len(p.restarts) > 0 {
		// The ingress may have started before it could reach the API server, and no object's status shows that.
		status.Diagnoses = append(status.Diagnoses, Diagnosis{"the ingress, since a restart", strings.Join(dead, "\n")})
		dead = nil
	}
	overwritten := slices.Sorted(maps.Values(wait.Overwritten(found.Cluster, p.Record)))
	status.Warnings = append(status.Warnings,
		slices.Concat(found.Warnings, overwritten, dead, volumes.Notices(status.KeptVolumes, p.Record))...)
	status.Healthy = len(status.Diagnoses) == 0
	if !status.Healthy && len(p.restarts) > 0 {
		status.Warnings = append(status.Warnings, "a node has restarted, and Argo CD can take two minutes to look again: "+
			"`idpbuilder start --name "+p.Name+"` has it look now, and waits until the platform is healthy")
	}
	return status, nil
}
