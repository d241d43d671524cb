//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"
)

const sourceImage = "docker.io/library/python:3.13.11-alpine"

// server is a program that answers with a text.
func server(answer string) string {
	return fmt.Sprintf(`from http.server import BaseHTTPRequestHandler, HTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(%q.encode())
HTTPServer(("", 8080), Handler).serve_forever()
`, answer)
}

func webManifests(name, image string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      terminationGracePeriodSeconds: 0
      containers: [{name: web, image: %[2]q, readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}}]
---
apiVersion: v1
kind: Service
metadata: {name: %[1]s}
spec: {selector: {app: %[1]s}, ports: [{port: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: %[1]s}
spec:
  rules:
    - host: %[1]s.cnoe.localtest.me
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %[1]s, port: {number: 8080}}}}]}
`, name, image)
}

// measureSource changes the source of two services in turn: one under dev, and one that is then rolled out by hand.
func (b *bench) measureSource(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	const dockerfile = "FROM " + sourceImage + "\nCMD [\"python3\", \"/server.py\"]\nCOPY server.py /\n"
	err := b.write(map[string]string{
		"built/app.yaml": application("built", "cnoe://manifests", "."),
		"built/package.yaml": "apiVersion: idpbuilder.dev/v1alpha1\nkind: Package\nmetadata: {name: built}\n" +
			"spec: {images: [{name: bench-built, context: web}]}\n",
		"built/manifests/web.yaml": webManifests("built", "bench-built"),
		"built/web/Dockerfile":     dockerfile, "built/web/server.py": server("first"),
		"rolled.yaml":       webManifests("rolled", "bench-rolled:dev"),
		"rolled/Dockerfile": dockerfile, "rolled/server.py": server("first"),
	})
	byHand := [][]string{
		{"docker", "build", "--quiet", "--tag", "bench-rolled:dev", filepath.Join(b.dir, "rolled")},
		{"kind", "load", "docker-image", "--name", clusterName, "bench-rolled:dev"},
		{"kubectl", "rollout", "restart", "deployment/rolled"},
	}
	first := append(slices.Clone(byHand[:2]), []string{"kubectl", "apply", "-f", filepath.Join(b.dir, "rolled.yaml")})
	if err := cmp.Or(err, b.runAll(ctx, first...)); err != nil {
		return err
	}
	ca, err := b.output(ctx, b.binary, "get", "ca", "--name", clusterName)
	if err != nil {
		return err
	}
	stop, err := b.startDev(ctx, "built")
	if err != nil {
		return err
	}
	defer stop()
	var answer string
	b.built, b.rolled, err = b.alternate("source", func() (float64, error) {
		// The engine's cache outlasts the benchmark, so each text is one that it has never built.
		answer = fmt.Sprint("save ", time.Now().UnixNano())
		return b.timeAnswer(ctx, ca, "built", answer, func() error {
			return b.write(map[string]string{"built/web/server.py": server(answer)})
		})
	}, func() (float64, error) {
		return b.timeAnswer(ctx, ca, "rolled", answer+" by hand", func() error {
			return cmp.Or(b.write(map[string]string{"rolled/server.py": server(answer + " by hand")}), b.runAll(ctx, byHand...))
		})
	})
	return err
}

// timeAnswer returns the seconds from the start of change until a service gives an answer through the ingress.
func (b *bench) timeAnswer(
	ctx context.Context, ca []byte, service, answer string, change func() error,
) (float64, error) {
	time.Sleep(3 * pause) // dev watches the last new pod for a while.
	client, began := trusting(ca), time.Now()
	client.Timeout = 500 * time.Millisecond
	if err := change(); err != nil {
		return 0, err
	}
	for ; ctx.Err() == nil && time.Since(began) < 2*time.Minute; time.Sleep(50 * time.Millisecond) {
		if response, err := client.Get("https://" + service + ".cnoe.localtest.me:" + b.port); err == nil {
			body, _ := io.ReadAll(response.Body) // One that is cut short is not the answer.
			if _ = response.Body.Close(); string(body) == answer {
				return time.Since(began).Seconds(), nil
			}
		}
	}
	return 0, errors.Join(fmt.Errorf("the service %s did not answer %q", service, answer), ctx.Err())
}
