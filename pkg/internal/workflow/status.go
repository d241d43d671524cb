package workflow

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/deploy"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
)

// Status is how a platform stands. Its JSON form is what status prints.
type Status struct {
	Cluster      string               `json:"cluster"`
	Healthy      bool                 `json:"healthy"`
	URLs         []Link               `json:"urls"`
	Core         []deploy.Component   `json:"core"`
	Packages     []string             `json:"packages"`
	Applications []deploy.Application `json:"applications"`
	Diagnoses    []Diagnosis          `json:"diagnoses"`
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
	status := &Status{Cluster: p.name, URLs: links, Core: found.Core, Packages: []string{}, Applications: found.Applications, Diagnoses: []Diagnosis{}}
	for _, pkg := range p.Record.Packages {
		status.Packages = append(status.Packages, pkg.Name)
	}
	for _, unready := range found.Unready {
		status.Diagnoses = append(status.Diagnoses, Diagnosis{unready.Name, unready.Findings.Report("")})
	}
	for _, old := range p.Record.Obsolete {
		status.Diagnoses = append(status.Diagnoses, Diagnosis{"removal from " + old.Name, "is not finished: `idpbuilder create` goes on with it\n"})
	}
	status.Healthy = len(status.Diagnoses) == 0
	return status, nil
}

// Links returns the core's addresses and the packages'.
func (p *Platform) Links(ctx context.Context) ([]Link, error) {
	state, err := record.NewStore(p.client).Read(ctx)
	if err != nil {
		return nil, err
	}
	catalog, err := Catalog()
	if err != nil {
		return nil, err
	}
	// A run has accepted all of this. CoreOnly keeps out the members that only this binary has.
	planned, _ := plan.Make(plan.Input{Platform: state.Platform, Credentials: state.Credentials, Catalog: catalog,
		Stored: state.Sources, Overrides: state.Stored, Selection: plan.Selection{CoreOnly: true}})
	return linksOf(planned), nil
}

// Link returns the address with a name, whatever its case, spaces and dashes.
func (p *Platform) Link(ctx context.Context, name string) (string, error) {
	links, err := p.Links(ctx)
	if err != nil {
		return "", err
	}
	plain := func(name string) string { return strings.ToLower(strings.NewReplacer(" ", "", "-", "").Replace(name)) }
	var names []string
	for _, link := range links {
		if plain(link.Name) == plain(name) {
			return link.URL, nil
		}
		names = append(names, plain(link.Name))
	}
	return "", problem.New("there is no link %q%s; there are %s", name, problem.Suggest(plain(name), names), strings.Join(names, ", "))
}

// CA returns the certificate that the platform's own is signed with.
func (p *Platform) CA(ctx context.Context) ([]byte, error) {
	secret, err := p.client.CoreV1().Secrets("default").Get(ctx, "idpbuilder-cert", metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading Secret default/idpbuilder-cert: %w", err)
	}
	return secret.Data["ca.crt"], nil
}

// LocalSources returns the sources of the installed packages that are still on this machine.
func (p *Platform) LocalSources() []string {
	var sources []string
	for _, pkg := range p.Record.Packages {
		if _, err := os.Stat(pkg.Location); err == nil && filepath.IsAbs(pkg.Location) {
			sources = append(sources, pkg.Location)
		}
	}
	return sources
}
