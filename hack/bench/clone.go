//go:build unix

package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// git returns a command line for the clone, from which changes are pushed by hand.
func (b *bench) git(args ...string) []string {
	return append([]string{"git", "-C", filepath.Join(b.dir, "pushed")}, args...)
}

func (b *bench) commit(ctx context.Context, value string) error {
	if err := b.write(map[string]string{"pushed/value.yaml": configMap("pushed", value)}); err != nil {
		return err
	}
	return b.runAll(ctx, b.git("add", "."), b.git("commit", "-m", value))
}

// prepareClone makes a repository in Gitea and a clone of it, and returns the URL at which Argo CD finds it.
func (b *bench) prepareClone(ctx context.Context) (string, error) {
	ca, err := b.output(ctx, b.binary, "get", "ca", "--name", clusterName)
	out, secretErr := b.output(ctx, b.binary, "get", "secrets", "--name", clusterName, "-p", "gitea", "-o", "json")
	if err := errors.Join(err, secretErr, os.RemoveAll(filepath.Join(b.dir, "pushed"))); err != nil {
		return "", err
	}
	var secrets []struct{ Username, Token string }
	if err := json.Unmarshal(out, &secrets); err != nil || len(secrets) == 0 {
		return "", errors.Join(errors.New("get secrets shows no login for Gitea"), err)
	}
	admin := secrets[0]
	remote := url.URL{
		Scheme: "https",
		User:   url.UserPassword(admin.Username, admin.Token),
		Host:   "gitea.cnoe.localtest.me:" + b.port,
		Path:   "/" + admin.Username + "/pushed.git",
	}
	const gitConfig = `[user]
name = bench
email = bench@localhost
[push]
default = current
[remote "origin"]
url = %q
`
	if err := errors.Join(createRepository(ctx, remote, ca), b.write(map[string]string{
		"ca.crt":    string(ca),
		"gitconfig": fmt.Sprintf(gitConfig, &remote),
	})); err != nil {
		return "", err
	}
	err = b.runAll(ctx, []string{"git", "init", "--initial-branch=main", filepath.Join(b.dir, "pushed")})
	return "http://my-gitea-http.gitea.svc.cluster.local:3000" + remote.Path, err
}

// preparePushed deploys an Application that idpbuilder does not manage.
func (b *bench) preparePushed(ctx context.Context) error {
	repository, err := b.prepareClone(ctx)
	if err != nil {
		return err
	}
	files := map[string]string{"pushed.yaml": application("pushed", repository, ".")}
	if err := cmp.Or(b.write(files), b.commit(ctx, "first")); err != nil {
		return err
	}
	return b.runAll(ctx, b.git("push"), []string{"kubectl", "apply", "-f", filepath.Join(b.dir, "pushed.yaml")})
}

func trusting(ca []byte) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

// createRepository asks Gitea for the repository of a remote, with the login that its URL holds.
func createRepository(ctx context.Context, remote url.URL, ca []byte) error {
	body := fmt.Sprintf(`{"name": %q, "default_branch": "main"}`, strings.TrimSuffix(path.Base(remote.Path), ".git"))
	remote.Path = "/api/v1/user/repos"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, remote.String(), strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := trusting(ca).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		return fmt.Errorf("making a repository in Gitea: %s", response.Status)
	}
	return nil
}
