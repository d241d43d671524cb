package kube

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
)

// Exec runs a program in a container of a ready pod of a Service. Its input may be nil.
func (c *Client) Exec(
	ctx context.Context, namespace, service, container string, in io.Reader, out io.Writer, command ...string,
) error {
	pod, err := c.readyPod(ctx, namespace, service)
	if err != nil {
		return err
	}
	options := &corev1.PodExecOptions{Container: container, Command: command, Stdin: in != nil, Stdout: true, Stderr: true}
	url := c.CoreV1().RESTClient().Post().Resource("pods").Namespace(namespace).Name(pod.Name).SubResource("exec").
		VersionedParams(options, scheme.ParameterCodec).URL()
	executor, err := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, url.String())
	if err != nil {
		return err
	}
	var said bytes.Buffer
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: in, Stdout: out, Stderr: &said})
	if ctx.Err() != nil { // The streams may still be written to.
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("running %s in Pod %s/%s: %w: %.500s", command[0], namespace, pod.Name, err, said.String())
	}
	return nil
}
