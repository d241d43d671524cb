//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// pause lets the work that one change causes end, so that it does not slow the next.
const pause = 2 * time.Second

// measureSaves changes two ConfigMaps in turn: one by a save under dev, and one by a push and a refresh.
func (b *bench) measureSaves(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	config, err := clientcmd.BuildConfigFromFlags("", b.kubeconfig())
	if err != nil {
		return err
	}
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	if err := b.preparePushed(ctx); err != nil {
		return err
	}
	err = b.write(map[string]string{
		"saved/app.yaml":             application("saved", "cnoe://manifests", "."),
		"saved/manifests/value.yaml": configMap("saved", "first"),
	})
	if err != nil {
		return err
	}
	stop, err := b.startDev(ctx, "saved")
	if err != nil {
		return err
	}
	defer stop()
	configMaps := client.ConfigMaps("default")
	refresh := []string{
		"kubectl", "annotate", "-n", "argocd", "application", "pushed", "--overwrite", "argocd.argoproj.io/refresh=normal",
	}
	var value string
	b.saved, b.pushed, err = b.alternate("saves", func() (float64, error) {
		value = fmt.Sprint("save ", time.Now().UnixNano())
		return timeArrival(ctx, configMaps, "saved", value, func() error {
			return b.write(map[string]string{"saved/manifests/value.yaml": configMap("saved", value)})
		})
	}, func() (float64, error) {
		if err := b.commit(ctx, value); err != nil {
			return 0, err
		}
		return timeArrival(ctx, configMaps, "pushed", value, func() error { return b.runAll(ctx, b.git("push"), refresh) })
	})
	return err
}

// alternate times a change under dev and one by hand in turn. The first of each warms the caches, and is left out.
func (b *bench) alternate(what string, underDev, byHand func() (float64, error)) (ours, theirs []float64, _ error) {
	for i := range b.saves + 1 {
		first, err := underDev()
		if err != nil {
			return ours, theirs, err
		}
		second, err := byHand()
		if err != nil {
			return ours, theirs, err
		}
		if i > 0 {
			ours, theirs = append(ours, first), append(theirs, second)
		}
	}
	log.Printf("%s: %.2f s; by hand: %.2f s", what, ours, theirs)
	return ours, theirs, nil
}

// timeArrival returns the seconds from the start of change until a watch shows the value in a ConfigMap.
func timeArrival(
	ctx context.Context, configMaps corev1client.ConfigMapInterface, name, value string, change func() error,
) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	watch, err := configMaps.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return 0, err
	}
	defer watch.Stop()
	time.Sleep(pause)
	began := time.Now()
	if err := change(); err != nil {
		return 0, err
	}
	for event := range watch.ResultChan() {
		if object, ok := event.Object.(*corev1.ConfigMap); ok && object.Data["value"] == value {
			return time.Since(began).Seconds(), nil
		}
	}
	return 0, errors.Join(fmt.Errorf("ConfigMap %s did not get the value %q", name, value), ctx.Err())
}

// startDev returns once dev watches a package.
func (b *bench) startDev(ctx context.Context, pkg string) (stop func(), err error) {
	ctx, cancel := context.WithCancel(ctx)
	dev := b.command(ctx, b.binary, "dev", "--name", clusterName, "-p", filepath.Join(b.dir, pkg))
	stderr, err := dev.StderrPipe()
	if err == nil {
		err = dev.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	stop = func() {
		cancel()
		_ = dev.Wait() // it was interrupted
		b.noteMemory(dev)
	}
	var said bytes.Buffer
	for lines := bufio.NewScanner(io.TeeReader(stderr, &said)); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "Watching") {
			// dev would block on a pipe that nobody reads.
			go func() { _, _ = io.Copy(log.Writer(), stderr) }()
			return stop, nil
		}
	}
	stop()
	return nil, fmt.Errorf("dev ended early:\n%s", &said)
}
