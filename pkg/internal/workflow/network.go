package workflow

import (
	"context"
	"crypto/x509"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
)

// Network holds the flags for certificates and mirrors.
// What is nil was not given, and what is empty undoes an earlier run's.
type Network struct {
	ExtraCA     *string
	Mirrors     map[string]settings.Mirror
	Certificate *credentials.KeyPair
}

// Trusting returns a context whose fetches trust the extra authorities.
func (n Network) Trusting(ctx context.Context) context.Context {
	if n.ExtraCA == nil {
		return ctx
	}
	return fetch.Trusting(ctx, *n.ExtraCA)
}

func fileProblem(flag, name string, err error) (problems problem.List) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	problems.Errorf(problem.Place{File: "--" + flag}, "%s: %v", name, err)
	return problems
}

func readCertificates(flag, name string) ([]*x509.Certificate, problem.List) {
	var certificates []*x509.Certificate
	data, err := readFile(name)
	if err == nil {
		certificates, err = credentials.ParseCertificates(data)
	}
	if err != nil {
		return nil, fileProblem(flag, name, err)
	}
	return certificates, nil
}

// ReadExtraCA reads the files of --extra-ca.
func (n *Network) ReadExtraCA(names []string) (problems problem.List) {
	var all []*x509.Certificate
	for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" }) {
		certificates, faults := readCertificates("extra-ca", name)
		all = append(all, certificates...)
		problems.Add(faults)
	}
	bundle, err := credentials.Bundle(all...)
	if err != nil {
		problems.Errorf(problem.Place{File: "--extra-ca"}, "%v", err)
	}
	n.ExtraCA = new(string(bundle))
	return problems
}

// ReadCertificate reads the files of --tls-cert and --tls-key.
func (n *Network) ReadCertificate(certFile, keyFile string) (problems problem.List) {
	if certFile == "" && keyFile == "" {
		n.Certificate = &credentials.KeyPair{}
		return nil
	} else if certFile == "" || keyFile == "" {
		problems.Errorf(problem.Place{}, "--tls-cert and --tls-key go together: give both")
		return problems
	}
	chain, problems := readCertificates("tls-cert", certFile)
	var pair credentials.KeyPair
	key, err := readFile(keyFile)
	if err == nil && chain != nil {
		pair, err = credentials.NewKeyPair(chain, key)
	}
	if err != nil {
		problems.Add(fileProblem("tls-key", keyFile, err))
	} else if chain != nil {
		n.Certificate = &pair
	}
	return problems
}

// lacksOnlyAuthorities reports whether those that a cluster remembers might cure every fault that was found.
func (in *inputs) lacksOnlyAuthorities() bool {
	other := func(p problem.Problem) bool { return !isUntrusted(p) }
	return in.Network.ExtraCA == nil && !slices.ContainsFunc(in.problems.Of(problem.Error), other)
}

// isUntrusted goes by the text, which is all that is left of an error that has passed through Git, Helm or kustomize.
func isUntrusted(p problem.Problem) bool {
	return strings.Contains(p.Message, "tls: failed to verify certificate")
}

// retryWithAuthorities reads the request again if a fetch has failed for want of the authorities that the cluster
// remembers. They cannot be known at the first reading, which must come before a stopped cluster is started.
func (in *inputs) retryWithAuthorities(ctx context.Context, recorded string) (*inputs, error) {
	if recorded == "" || in.Network.ExtraCA != nil || !slices.ContainsFunc(in.problems.Of(problem.Error), isUntrusted) {
		return in, nil
	}
	return in.read(fetch.Trusting(ctx, recorded))
}

// settle returns a cluster's credentials with the flags and the proxy in them, and with all that they lacked.
func (n Network) settle(
	c credentials.Credentials, p settings.Platform, proxy *settings.Proxy,
) (credentials.Credentials, problem.List, error) {
	if n.ExtraCA != nil {
		c.Network.ExtraCA = *n.ExtraCA
	}
	if n.Mirrors != nil {
		c.Network.SetMirrors(n.Mirrors)
	}
	if c.Network.Proxy = proxy; proxy.On() {
		inside := []string{"localhost", "127.0.0.1", "::1", ".svc", ".cluster.local", ".argocd", ".gitea"}
		proxy.Cluster = slices.Concat(inside, credentials.Hosts(p), proxy.Cluster)
	}
	now := time.Now()
	problems := n.settleCertificate(&c, p, now)
	c, err := credentials.Ensure(c, p, now)
	return c, problems, err
}

func (n Network) settleCertificate(
	c *credentials.Credentials, p settings.Platform, now time.Time,
) (problems problem.List) {
	at := problem.Place{File: "--tls-cert"}
	if n.Certificate == nil {
		if err := c.CheckCertificate(p, now); err != nil {
			problems.Errorf(at,
				"the cluster has your certificate, and %v: give another, or --tls-cert= for a generated one", err)
		}
	} else if err := c.UseCertificate(*n.Certificate, now); err != nil {
		problems.Errorf(at, "%v", err)
	} else if err := c.CheckCertificate(p, now); err != nil {
		problems.Errorf(at, "%v: choose a --host that it covers", err)
	}
	return problems
}
