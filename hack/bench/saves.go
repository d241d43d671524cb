//go:build unix

package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// rest lets the work that one change causes end, so that it does not slow the next.
const rest = 2 * time.Second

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
	if err := b.prepareClone(ctx); err != nil {
		return err
	}
	stop, err := b.startDev(ctx)
	if err != nil {
		return err
	}
	defer stop()
	for i := 0; i <= b.saves; i++ {
		value := fmt.Sprint("save ", i)
		saved, err := arrival(ctx, client.ConfigMaps("default"), "saved", value, func() error {
			return b.write(map[string]string{"saved/manifests/value.yaml": configMap("saved", value)})
		})
		if err = errors.Join(err, b.commit(ctx, value)); err != nil {
			return err
		}
		pushed, err := arrival(ctx, client.ConfigMaps("default"), "pushed", value, func() error {
			return b.each(ctx, b.git("push"), []string{"kubectl", "annotate", "-n", "argocd", "application", "pushed", "--overwrite", "argocd.argoproj.io/refresh=normal"})
		})
		if err != nil {
			return err
		}
		if i > 0 { // the first of each warms the caches
			b.saved, b.pushed = append(b.saved, saved), append(b.pushed, pushed)
		}
	}
	log.Printf("saves: %.2f s; by hand: %.2f s", b.saved, b.pushed)
	return nil
}

// arrival returns the seconds from the start of change until a watch shows the value in a ConfigMap.
func arrival(ctx context.Context, configMaps corev1client.ConfigMapInterface, name, value string, change func() error) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	watch, err := configMaps.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return 0, err
	}
	defer watch.Stop()
	time.Sleep(rest)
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
func (b *bench) startDev(ctx context.Context) (stop func(), err error) {
	err = b.write(map[string]string{"saved/app.yaml": application("saved", "cnoe://manifests"), "saved/manifests/value.yaml": configMap("saved", "first")})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	dev := b.command(ctx, b.binary, "dev", "--name", clusterName, "-p", filepath.Join(b.dir, "saved"))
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
			go func() { _, _ = io.Copy(log.Writer(), stderr) }()
			return stop, nil
		}
	}
	stop()
	return nil, fmt.Errorf("dev ended early:\n%s", &said)
}

func (b *bench) git(args ...string) []string {
	return append([]string{"git", "-C", filepath.Join(b.dir, "pushed")}, args...)
}

func (b *bench) commit(ctx context.Context, value string) error {
	if err := b.write(map[string]string{"pushed/value.yaml": configMap("pushed", value)}); err != nil {
		return err
	}
	return b.each(ctx, b.git("add", "."), b.git("commit", "-m", value))
}

// prepareClone makes a repository in Gitea, a clone of it and an Application, none of which idpbuilder manages.
func (b *bench) prepareClone(ctx context.Context) error {
	ca, err := b.output(ctx, b.binary, "get", "ca", "--name", clusterName)
	out, secretErr := b.output(ctx, b.binary, "get", "secrets", "--name", clusterName, "-p", "gitea", "-o", "json")
	if err := errors.Join(err, secretErr); err != nil {
		return err
	}
	var secrets []struct{ Username, Token string }
	if err := json.Unmarshal(out, &secrets); err != nil || len(secrets) == 0 {
		return errors.Join(errors.New("get secrets shows no login for Gitea"), err)
	}
	admin := secrets[0]
	remote := url.URL{Scheme: "https", User: url.UserPassword(admin.Username, admin.Token), Host: "gitea.cnoe.localtest.me:" + b.port, Path: "/" + admin.Username + "/pushed.git"}
	if err := errors.Join(createRepository(ctx, remote, ca), b.write(map[string]string{
		"ca.crt":      string(ca),
		"pushed.yaml": application("pushed", "http://my-gitea-http.gitea.svc.cluster.local:3000"+remote.Path),
		"gitconfig":   fmt.Sprintf("[user]\nname = bench\nemail = bench@localhost\n[push]\ndefault = current\n[remote \"origin\"]\nurl = %q\n", &remote),
	})); err != nil {
		return err
	}
	if err := b.each(ctx, []string{"git", "init", "--initial-branch=main", filepath.Join(b.dir, "pushed")}); err != nil {
		return err
	}
	if err := b.commit(ctx, "first"); err != nil {
		return err
	}
	return b.each(ctx, b.git("push"), []string{"kubectl", "apply", "-f", filepath.Join(b.dir, "pushed.yaml")})
}

// createRepository asks Gitea for the repository of a remote, with the login that its URL holds.
func createRepository(ctx context.Context, remote url.URL, ca []byte) error {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	body := fmt.Sprintf(`{"name": %q, "default_branch": "main"}`, strings.TrimSuffix(path.Base(remote.Path), ".git"))
	remote.Path = "/api/v1/user/repos"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, remote.String(), strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		return fmt.Errorf("making a repository in Gitea: %s", response.Status)
	}
	return nil
}
