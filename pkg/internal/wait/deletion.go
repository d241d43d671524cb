package wait

import (
	"context"
	"fmt"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

// Delete deletes objects, and waits until they and their pods are gone.
func (m *Monitor) Delete(ctx context.Context, client *kube.Client, name string, refs ...kube.Ref) error {
	for _, ref := range refs {
		if err := client.Delete(ctx, ref); err != nil {
			return err
		}
	}
	return m.Until(ctx, name, nil, func() (Status, error) {
		for ; len(refs) > 0; refs = refs[1:] {
			_, err := client.Get(ctx, refs[0])
			if err != nil && !kube.Gone(err) {
				return Status{}, fmt.Errorf("reading %s: %w", refs[0], err)
			}
			if err == nil || len(m.cluster.Pods.Under(refs[0])) > 0 {
				left := diagnose.Finding{Object: refs[0], Text: "is being deleted", Kind: diagnose.Starting, Terminating: true}
				return Status{Findings: diagnose.Findings{left}}, nil
			}
		}
		return Status{}, nil
	})
}
