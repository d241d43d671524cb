// Package logs follows the output of all the containers of some Applications.
package logs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	argo "github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// Line is one line of one container's output.
type Line struct{ Application, Pod, Container, Text string }

// Follower prints the lines of pods as they come and go.
type Follower struct {
	Client  *kube.Client
	Cluster *observe.Observer
	// Applications returns those to follow now.
	Applications func() []*argo.Application
	// Tail and Since limit what is shown of the containers that are there at the start. Zero is no limit to Since,
	// and a negative number none to Tail.
	Tail  int64
	Since time.Duration
	// Once ends with what has been written so far.
	Once bool
	// Print and Warn are called by one goroutine at a time.
	Print func(Line)
	Warn  func(string)

	mutex sync.Mutex
	// begun has the containers that have a stream, by their IDs.
	begun map[string]bool
}

// Run returns how many containers it has followed, when the context ends or, with Once, their output does.
func (f *Follower) Run(ctx context.Context) int {
	var streams sync.WaitGroup
	defer streams.Wait()
	f.begun = map[string]bool{}
	for first := true; ; first = false {
		changed := f.Cluster.Changed()
		for _, stream := range f.newStreams(first) {
			if f.Once {
				f.copy(ctx, stream)
			} else {
				streams.Go(func() { f.copy(ctx, stream) })
			}
		}
		if f.Once {
			return len(f.begun)
		}
		select {
		case <-ctx.Done():
			return len(f.begun)
		case <-changed:
			time.Sleep(20 * time.Millisecond) // A burst of changes is looked at once.
		}
	}
}

// stream is one run of one container.
type stream struct {
	Line
	namespace, id string
	options       corev1.PodLogOptions
}

func (f *Follower) newStreams(first bool) (streams []stream) {
	options := corev1.PodLogOptions{Follow: !f.Once, Timestamps: true}
	if first && f.Tail >= 0 {
		options.TailLines = &f.Tail
	}
	if first && f.Since > 0 {
		options.SinceSeconds = new(int64(math.Ceil(f.Since.Seconds())))
	}
	for _, app := range f.Applications() {
		for _, pod := range f.Cluster.PodsOfApplication(app) {
			for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
				if id := status.ContainerID; id != "" && !f.begun[id] {
					f.begun[id], options.Container = true, status.Name
					streams = append(streams, stream{Line{app.Name, pod.Name, status.Name, ""}, pod.Namespace, id, options})
				}
			}
		}
	}
	return streams
}

// copy opens the stream again whenever it ends before its container does, as when the kubelet restarts.
func (f *Follower) copy(ctx context.Context, s stream) {
	var last time.Time
	for pause := time.Second; ; pause = min(2*pause, 30*time.Second) {
		err := f.read(ctx, s, &last)
		if err != nil && ctx.Err() == nil && !kube.Gone(err) && pause == time.Second {
			f.mutex.Lock()
			f.Warn(fmt.Sprintf("reading the log of Pod %s/%s: %v", s.namespace, s.Pod, err))
			f.mutex.Unlock()
		}
		if f.Once {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if !f.runs(s) {
			return
		} else if !last.IsZero() {
			s.options.TailLines, s.options.SinceSeconds, s.options.SinceTime = nil, nil, &metav1.Time{Time: last}
		}
	}
}

func (f *Follower) runs(s stream) bool {
	pod := f.Cluster.Pods.Get(s.namespace, s.Pod)
	return pod != nil && slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses),
		func(status corev1.ContainerStatus) bool {
			return status.ContainerID == s.id && status.State.Running != nil
		})
}

// read prints the lines after a time, and moves that on.
func (f *Follower) read(ctx context.Context, s stream, last *time.Time) error {
	// At each start, since a new container may have a new value.
	redactor, err := f.Client.PrivateRedactor(ctx)
	if err != nil {
		return err
	}
	body, err := f.Client.CoreV1().Pods(s.namespace).GetLogs(s.Pod, &s.options).Stream(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	for lines, printed := bufio.NewReader(body), *last; ; {
		line, err := lines.ReadString('\n')
		stamp, text, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		// What has no time is the kubelet's word that the container is gone.
		if at, fault := time.Parse(time.RFC3339Nano, stamp); fault == nil && at.After(printed) {
			*last, s.Text = at, redactor.Replace(text)
			f.mutex.Lock()
			f.Print(s.Line)
			f.mutex.Unlock()
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
