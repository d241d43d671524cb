package environment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

const (
	giteaSecret  = "gitea-credential"
	giteaService = "my-gitea-http"
	// giteaRequests bounds what is asked of Gitea at once. Each push runs several processes there.
	giteaRequests = 4
)

// Gitea is a session with Gitea through the API server, so it needs neither DNS nor the ingress.
type Gitea struct {
	cluster *kube.Client
	slots   *semaphore.Weighted

	mutex  sync.Mutex
	tunnel *kube.Tunnel
	client *gitea.Client
}

func newGitea(cluster *kube.Client) *Gitea {
	return &Gitea{cluster: cluster, slots: semaphore.NewWeighted(giteaRequests)}
}

// Do calls do, and again over a new tunnel if it fails: a tunnel ends at its first fault.
func (g *Gitea) Do(ctx context.Context, do func(*gitea.Client) error) error {
	if err := g.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer g.slots.Release(1)
	var broken *gitea.Client
	return kube.Retry(ctx, func(err error) bool { return !errors.As(err, &gitea.Refusal{}) }, func() error {
		client, err := g.connect(ctx, broken)
		if err != nil {
			return fmt.Errorf("reaching Gitea: %w", err)
		}
		broken = client
		return do(client)
	})
}

// Login makes sure of a session, and so of the token that scripts read from Gitea's Secret.
func (g *Gitea) Login(ctx context.Context) error {
	return g.Do(ctx, func(*gitea.Client) error { return nil })
}

// Exec is a gitea.Exec.
func (g *Gitea) Exec(ctx context.Context, in io.Reader, out io.Writer, command ...string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return g.cluster.Exec(ctx, core.NamespaceOf(core.Gitea), giteaService, "gitea", in, out, command...)
}

// connect returns the session's client, or a new one if that is the broken one.
func (g *Gitea) connect(ctx context.Context, broken *gitea.Client) (_ *gitea.Client, err error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.client != nil && g.client != broken {
		return g.client, nil
	}
	g.close()
	namespace := core.NamespaceOf(core.Gitea)
	secret, err := g.cluster.CoreV1().Secrets(namespace).Get(ctx, giteaSecret, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if g.tunnel, err = g.cluster.OpenTunnel(ctx, namespace, giteaService, 3000); err != nil {
		return nil, err
	}
	stored := string(secret.Data["token"])
	client := &gitea.Client{URL: "http://" + g.tunnel.Address, User: core.GiteaUser, Token: stored}
	if err := client.Login(ctx, string(secret.Data["password"])); err != nil {
		return nil, err
	}
	if client.Token != stored {
		// Under a manager of its own, so that applying the core does not take the token away.
		token := kube.Secret(namespace, giteaSecret, map[string]string{"token": client.Token})
		if _, err := g.cluster.ApplyAs(ctx, kube.FieldManager+"-token", token); err != nil {
			return nil, err
		}
	}
	g.client = client
	return client, nil
}

func (g *Gitea) close() {
	if g.tunnel != nil {
		g.tunnel.Close()
	}
	g.tunnel, g.client = nil, nil
}
