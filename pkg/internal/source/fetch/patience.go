package fetch

import (
	"context"
	"fmt"
	"net/http/httptrace"
	"time"
)

const (
	// connectTimeout covers the look-up, a proxy and TLS.
	connectTimeout = 15 * time.Second
	// answerTimeout is longer, since a mirror may have to fetch first.
	answerTimeout = time.Minute
)

// Impatient returns a context for HTTP requests, which ends soon if the server takes no connection or starts no answer.
// It does not limit how long an answer takes once it has begun.
func Impatient(ctx context.Context) (context.Context, context.CancelFunc) {
	return impatient(ctx, connectTimeout, answerTimeout)
}

func impatient(ctx context.Context, toConnect, toAnswer time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	connecting := time.AfterFunc(toConnect, func() { cancel(fmt.Errorf("no connection after %s", toConnect)) })
	answering := time.AfterFunc(toAnswer, func() { cancel(fmt.Errorf("no answer after %s", toAnswer)) })
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn:              func(httptrace.GotConnInfo) { connecting.Stop() },
		GotFirstResponseByte: func() { answering.Stop() },
	})
	return ctx, func() { connecting.Stop(); answering.Stop(); cancel(nil) }
}
