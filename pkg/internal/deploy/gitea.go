package deploy

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/gitea"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
)

const (
	giteaNamespace = "gitea"
	giteaSecret    = "gitea-credential"
	// giteaRequests bounds what is asked of Gitea at once. Each push runs several processes there.
	giteaRequests = 4
)

// giteaSession reaches Gitea through the API server, so it needs neither DNS nor the ingress.
type giteaSession struct {
	// life bounds its forwarded ports.
	life    context.Context
	cluster *kube.Client
	slots   *semaphore.Weighted

	mutex  sync.Mutex
	client *gitea.Client
}

func newGiteaSession(life context.Context, cluster *kube.Client) *giteaSession {
	return &giteaSession{life: life, cluster: cluster, slots: semaphore.NewWeighted(giteaRequests)}
}

// with calls do, and again over a new connection if it fails: a forwarded port ends at its first fault.
func (s *giteaSession) with(ctx context.Context, do func(*gitea.Client) error) error {
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.slots.Release(1)
	var broken *gitea.Client
	return kube.Retry(ctx, func(err error) bool { return !errors.As(err, &gitea.Refusal{}) }, func() error {
		client, err := s.connect(ctx, broken)
		if err != nil {
			return fmt.Errorf("reaching Gitea: %w", err)
		}
		broken = client
		return do(client)
	})
}

// login makes sure of a connection, and of the token that scripts read from Gitea's Secret.
func (s *giteaSession) login(ctx context.Context) error {
	return s.with(ctx, func(*gitea.Client) error { return nil })
}

// connect returns the session's client, or a new one if that is the broken one.
// A new one logs in, and leaves a working token in Gitea's Secret.
func (s *giteaSession) connect(ctx context.Context, broken *gitea.Client) (*gitea.Client, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.client != nil && s.client != broken {
		return s.client, nil
	}
	secret, err := s.cluster.CoreV1().Secrets(giteaNamespace).Get(ctx, giteaSecret, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	address, err := s.cluster.Forward(s.life, giteaNamespace, "my-gitea-http", 3000)
	if err != nil {
		return nil, err
	}
	client := &gitea.Client{URL: "http://" + address, User: core.GiteaUser, Token: string(secret.Data["token"])}
	if err := client.Login(ctx, string(secret.Data["password"])); err != nil {
		return nil, err
	}
	if client.Token != string(secret.Data["token"]) {
		token := fields{"data": fields{"token": base64.StdEncoding.EncodeToString([]byte(client.Token))}}
		if _, err := s.cluster.ApplyAs(ctx, kube.FieldManager+"-token", kube.Object("v1", "Secret", giteaNamespace, giteaSecret, token)); err != nil {
			return nil, err
		}
	}
	s.client = client
	return client, nil
}
