package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/filetree"
)

const bundleLogLines int64 = 1000

// Bundle writes a status, and the cluster's events, pod states and logs, to a directory. It leaves out
// every spec, and strikes out each value that a Secret in the cluster holds.
func (p *Platform) Bundle(ctx context.Context, status *Status, dir string) error {
	api := p.client.CoreV1()
	secrets, err := api.Secrets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing the Secrets to strike out: %w", err)
	}
	events, err := api.Events("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing events: %w", err)
	}
	pods, err := api.Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("listing pods: %w", err)
	}
	redactor, files := kube.Redactor(secrets.Items), filetree.Tree{}
	add := func(name string, text []byte) {
		files[name] = filetree.File{Data: []byte(redactor.Replace(string(text)))}
	}

	text, err := json.MarshalIndent(status, "", "  ")
	if err != nil {
		return err
	}
	add("status.json", text)
	var lines []string
	for _, e := range events.Items {
		at := cmp.Or(e.LastTimestamp, e.CreationTimestamp)
		lines = append(lines, fmt.Sprintf("%s %s %s %s/%s %s: %s\n", at.UTC().Format(time.RFC3339), e.Type,
			e.InvolvedObject.Kind, e.InvolvedObject.Namespace, e.InvolvedObject.Name, e.Reason, e.Message))
	}
	slices.Sort(lines)
	add("events.txt", []byte(strings.Join(lines, "")))
	for _, pod := range pods.Items {
		at := path.Join("pods", pod.Namespace, pod.Name)
		if text, err = yaml.Marshal(pod.Status); err != nil {
			return err
		}
		add(path.Join(at, "status.yaml"), text)
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			for suffix, previous := range map[string]bool{".log": false, ".previous.log": true} {
				options := &corev1.PodLogOptions{Container: container.Name, Previous: previous, TailLines: new(bundleLogLines)}
				// A container that has not run has no log.
				if log, err := api.Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx); err == nil {
					add(path.Join(at, container.Name+suffix), log)
				}
			}
		}
	}
	return cmp.Or(context.Cause(ctx), files.Write(dir))
}
