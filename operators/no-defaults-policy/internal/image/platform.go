package image

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/connect"
)

// Architecture returns that of a cluster's nodes, which need not be this machine's.
func Architecture(ctx context.Context, cluster string) (string, error) {
	config, err := connect.Config(cluster)
	if err != nil {
		return "", err
	}
	config.Timeout = time.Minute
	client, err := corev1.NewForConfig(config)
	if err != nil {
		return "", err
	}
	nodes, err := client.Nodes().List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return "", fmt.Errorf("listing the nodes of cluster %s: %w", cluster, err)
	} else if len(nodes.Items) == 0 {
		return "", fmt.Errorf("cluster %s has no node", cluster)
	}
	return nodes.Items[0].Status.NodeInfo.Architecture, nil
}

// Gitea asks the idpbuilder program for a cluster's registry.
func Gitea(ctx context.Context, idpbuilder, cluster string) (Registry, error) {
	ask := func(args ...string) ([]byte, error) {
		var stderr bytes.Buffer
		command := exec.CommandContext(ctx, idpbuilder, append(args, "--name", cluster)...)
		command.Stderr = &stderr
		output, err := command.Output()
		if err != nil {
			return output, fmt.Errorf("%s: %w\n%s", command, err, &stderr)
		}
		return output, nil
	}
	type link struct{ Name, URL string }
	var status struct{ URLs []link }
	// It answers and yet exits with 1 while a package is unhealthy, as one without its image is.
	if output, err := ask("status", "-o", "json"); json.Unmarshal(output, &status) != nil {
		return Registry{}, errors.Join(errors.New("the cluster's status cannot be read"), err)
	}
	i := slices.IndexFunc(status.URLs, func(l link) bool { return l.Name == "Gitea" })
	if i < 0 {
		return Registry{}, fmt.Errorf("cluster %s has no link to Gitea", cluster)
	}
	address, err := url.Parse(status.URLs[i].URL)
	if err != nil || address.Scheme != "https" {
		return Registry{}, fmt.Errorf("images are pushed over TLS only, and Gitea is at %s: "+
			"make the cluster without --protocol http", status.URLs[i].URL)
	}
	var logins []struct{ Username, Password string }
	if output, err := ask("get", "secrets", "-p", "gitea", "-o", "json"); err != nil {
		return Registry{}, err
	} else if json.Unmarshal(output, &logins) != nil || len(logins) == 0 {
		return Registry{}, fmt.Errorf("cluster %[1]s has no login for Gitea: run `idpbuilder create --name %[1]s`", cluster)
	}
	ca, err := ask("get", "ca")
	return Registry{Host: address.Host, Username: logins[0].Username, Password: logins[0].Password, CA: ca}, err
}
