package kube

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAServicesApplyOutlastsACancellation(t *testing.T) {
	for kind, want := range map[string]time.Duration{"Service": 2 * time.Second, "ConfigMap": 0} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			request, done := requestContext(ctx, Ref{Kind: kind})
			defer done()
			cancel()
			cancelled := time.Now()
			if <-request.Done(); time.Since(cancelled) != want {
				t.Errorf("a %s had %s more, want %s", kind, time.Since(cancelled), want)
			}
			late, done := requestContext(ctx, Ref{Kind: kind})
			defer done()
			if late.Err() == nil {
				t.Errorf("a %s can be applied after the cancellation", kind)
			}
		})
	}
}
