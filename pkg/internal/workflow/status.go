package workflow

import (
	"context"

	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
)

// Application is how an Application or ApplicationSet stands.
type Application = deploy.Application

// IsHealthy reports whether an Application runs what was applied, and is healthy.
func IsHealthy(app Application) bool { return app.State == deploy.StateHealthy }

// IsHeldBack reports whether an Application's change is applied and, by its owner's choice, not running.
// Its Message says why.
func IsHeldBack(app Application) bool {
	return app.State == deploy.StateManual || app.State == "paused"
}

// Status is how a platform stands. Its JSON form is what status prints.
type Status struct {
	Cluster      string             `json:"cluster"`
	Healthy      bool               `json:"healthy"`
	URLs         []Link             `json:"urls"`
	Core         []deploy.Component `json:"core"`
	Packages     []string           `json:"packages"`
	Applications []Application      `json:"applications"`
	Diagnoses    []Diagnosis        `json:"diagnoses"`
}

// Diagnosis explains one thing that is not healthy.
type Diagnosis struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Status looks at the platform, and changes nothing.
func (p *Platform) Status(ctx context.Context) (*Status, error) {
	links, err := p.Links(ctx)
	if err != nil {
		return nil, err
	}
	found, err := deploy.Inspect(ctx, p.client, p.Record)
	if err != nil {
		return nil, err
	}
	status := &Status{
		Cluster: p.Name, URLs: links, Core: found.Core, Applications: found.Applications,
		Packages: []string{}, Diagnoses: []Diagnosis{}, // JSON has [], not null
	}
	for _, pkg := range p.Record.Packages {
		status.Packages = append(status.Packages, pkg.Name)
	}
	for _, unready := range found.Unready {
		status.Diagnoses = append(status.Diagnoses, Diagnosis{unready.Name, unready.Findings.Report("")})
	}
	for _, old := range p.Record.Obsolete {
		status.Diagnoses = append(status.Diagnoses, Diagnosis{
			Name: "removal from " + old.Name,
			Text: "is not finished: `idpbuilder create` goes on with it\n",
		})
	}
	status.Healthy = len(status.Diagnoses) == 0
	return status, nil
}
