package workflow

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CA returns the certificate that the platform's own is signed with.
func (p *Platform) CA(ctx context.Context) ([]byte, error) {
	secret, err := p.client.CoreV1().Secrets("default").Get(ctx, "idpbuilder-cert", metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading Secret default/idpbuilder-cert: %w", err)
	}
	return secret.Data["ca.crt"], nil
}
