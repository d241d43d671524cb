package workflow

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/fetch"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/kind/cluster"
)

// Network holds the flags for certificates and mirrors. What is nil was not given, and what is empty undoes an earlier run's.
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

// onlyDistrust reports whether the authorities that a cluster remembers might cure every fault that was found.
func (in *inputs) onlyDistrust() bool {
	return in.Network.ExtraCA == nil && !slices.ContainsFunc(in.problems.Of(problem.Error), func(p problem.Problem) bool {
		return !strings.Contains(p.String(), "tls: failed to verify certificate")
	})
}

// recallTrust reads the request again, with the authorities that the cluster remembers, if it could not be read without them.
func (b *builder) recallTrust(ctx context.Context) (err error) {
	if stored := b.state.Credentials.Network.ExtraCA; stored != "" && b.Network.ExtraCA == nil && b.in.problems.Err() != nil {
		b.in, err = b.read(fetch.Trusting(ctx, stored))
	}
	return err
}

// settleNetwork brings the flags and the proxy's variables into the credentials.
func (b *builder) settleNetwork(ctx context.Context) error {
	c := &b.state.Credentials
	trusted := c.Network.ExtraCA
	before, err := json.Marshal(c.Network)
	if err != nil {
		return err
	}
	if b.Network.ExtraCA != nil {
		c.Network.ExtraCA = *b.Network.ExtraCA
	}
	if b.Network.Mirrors != nil {
		c.Network.SetMirrors(b.Network.Mirrors)
	}
	if err := b.settleProxy(ctx, &c.Network); err != nil {
		return err
	}
	after, err := json.Marshal(c.Network)
	b.networkChanged = string(before) != string(after)
	if b.Context != "" && b.Network.Mirrors != nil {
		b.in.problems.Errorf(contextFlag(), "--registry-mirror is a setting of the nodes, which a context does not reach: leave it out")
	} else if b.Context != "" && c.Network.ExtraCA != trusted && !b.desired.Platform.Guest.On {
		b.in.problems.Errorf(contextFlag(), "a change of --extra-ca must reach the nodes too: make it with --name %s, on their machine", b.desired.Platform.Name)
	}

	at := problem.Place{File: "--tls-cert"}
	if pair := b.Network.Certificate; pair != nil {
		if fault := c.UseCertificate(*pair, time.Now()); fault != nil {
			b.in.problems.Errorf(at, "%v", fault)
		} else if fault := c.CheckCertificate(b.desired.Platform, time.Now()); fault != nil {
			b.in.problems.Errorf(at, "%v: choose a --host that it covers", fault)
		}
	} else if fault := c.CheckCertificate(b.desired.Platform, time.Now()); fault != nil {
		b.in.problems.Errorf(at, "the cluster has your certificate, and %v: give another, or --tls-cert= for a generated one", fault)
	}
	return err
}

func (b *builder) settleProxy(ctx context.Context, n *settings.Network) error {
	old := n.Proxy
	// A cluster that several people reach must not take the proxy of each one's machine.
	lookup, fixed := os.LookupEnv, b.Context != "" && b.state.Format > 0 && (!b.Upgrade || !b.desired.Platform.Guest.On)
	if fixed {
		lookup = func(string) (string, bool) { return "", false }
	}
	proxy, problems := settings.ReadProxy(old, lookup)
	b.in.problems.Add(problems)
	if n.Proxy = proxy; !proxy.On() {
		return nil
	}
	if current, _ := settings.ReadProxy(nil, os.LookupEnv); current == nil && !fixed {
		b.Reporter.Note("the cluster keeps the proxy of an earlier run: set HTTPS_PROXY and HTTP_PROXY to nothing to drop it")
	} else if b.Context != "" && !fixed {
		b.Reporter.Note("Argo CD and Crossplane will use this machine's proxy: to drop it, set HTTPS_PROXY and HTTP_PROXY to nothing and add --upgrade")
	}
	var ranges []string
	if old != nil { // They cannot change.
		ranges = slices.DeleteFunc(slices.Clone(old.Cluster), func(entry string) bool { return !strings.Contains(entry, "/") })
	}
	if guest := b.desired.Platform.Guest; guest.ServiceRange != "" {
		ranges = strings.Split(guest.ServiceRange, ",")
	} else if len(ranges) == 0 && b.engine != nil {
		made, node := b.desired.Platform, b.desired.Node
		if b.client != nil {
			var err error
			if made, node, err = b.engine.Settings(ctx, b.Name); err != nil {
				return err
			}
		}
		if config, err := cluster.Configure(made, node); err == nil { // or else preflight reports it
			ranges = config.Ranges()
		}
	}
	proxy.Cluster = slices.Concat([]string{"localhost", "127.0.0.1", "::1", ".svc", ".cluster.local", ".argocd", ".gitea"}, credentials.Hosts(b.desired.Platform), ranges)
	return nil
}

// applyNetwork finishes the plan with what its packages need of the network's settings.
func (b *builder) applyNetwork() {
	c := &b.state.Credentials
	configureCrossplane(b.plan, c.Network)
	if !c.OwnCertificate || c.CheckCertificate(b.desired.Platform, time.Now()) != nil {
		return
	}
	for _, link := range linksOf(b.plan) {
		u, err := url.Parse(link.URL)
		ours := func(host string) bool { return strings.HasSuffix(u.Hostname(), "."+host) }
		if err == nil && u.Scheme == "https" && slices.ContainsFunc(credentials.Hosts(b.desired.Platform), ours) && !c.Covers(u.Hostname()) {
			b.in.problems.Warnf(problem.Place{File: "--tls-cert"}, "it does not cover %s, so a browser will refuse %s", u.Hostname(), link.Name)
		}
	}
}

// configureNodes comes before the record is written, so a run that is killed between the two does it again.
func (b *builder) configureNodes(ctx context.Context) error {
	if !b.networkChanged {
		return nil
	}
	return b.engine.ConfigureNetwork(ctx, b.Name, b.state.Credentials.Network)
}
