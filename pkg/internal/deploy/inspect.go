package deploy

import (
	"context"
	"fmt"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/state/record"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Component is how a part of the core stands. Its JSON form is what status prints.
type Component struct {
	Name    string `json:"name"`
	Healthy bool   `json:"healthy"`
}

// Inspection is how a platform stands at one moment.
type Inspection struct {
	Core         []Component
	Applications []Application
	Unready      []Unready
}

// Inspect judges a platform as a run would, but once, and without asking anything of Argo CD.
func Inspect(ctx context.Context, client *kube.Client, rec record.Record) (*Inspection, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if _, err := client.Resource(kube.Ref{Group: argoGroup, Kind: setKind}); err != nil {
		return nil, fmt.Errorf("the cluster has no Argo CD yet: run `idpbuilder create` again (%w)", err)
	}
	observer, err := observe.Start(ctx, client)
	if err == nil {
		err = observer.FollowArgoCD(ctx)
	}
	if err != nil {
		return nil, err
	}
	r := &run{Job: Job{Client: client, Reporter: progress.Silent()}, observer: observer, readOnly: true}
	found := &Inspection{Applications: []Application{}}
	note := func(name string, findings diagnose.Findings) {
		if findings.Enrich(ctx, client); len(findings) > 0 {
			found.Unready = append(found.Unready, Unready{name, findings})
		}
	}
	for _, component := range core.Components() {
		var findings diagnose.Findings
		for _, ref := range rec.Core {
			if ref.Namespace != core.NamespaceOf(component) || !ref.IsWorkload() {
				continue
			}
			if ready, wanted, done := rollout(observer, ref, 1); !done || ready == 0 {
				findings = append(findings, diagnose.Resource(observer, ref, fmt.Sprintf("%d of %d ready", ready, wanted), false))
			}
		}
		found.Core = append(found.Core, Component{component, len(findings) == 0})
		note(component, findings)
	}
	for _, pkg := range rec.Packages {
		for _, ref := range pkg.Applications {
			t := r.newTracker(ref, pkg.Name, nil)
			current, err := t.look(ctx)
			if err != nil {
				return nil, err
			}
			found.Applications = append(found.Applications, t.states()...)
			note(t.row(), current.findings)
		}
	}
	return found, nil
}
