package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

const credentialTimeout = 30 * time.Second

// connectHTTP tries what the URL holds and then, if the server wants more, Git's credential helpers.
func connectHTTP(ctx context.Context, a address) (*remote, error) {
	r, err := listHTTP(ctx, a)
	if a.password == "" && (isDenied(err) || errors.Is(err, transport.ErrRepositoryNotFound)) {
		if user, password := storedCredentials(ctx, a); password != "" {
			a.user, a.password = user, password
			r, err = listHTTP(ctx, a)
		}
	}
	var untrusted *tls.CertificateVerificationError
	switch {
	case isDenied(err) && a.user == "" && a.password == "":
		return nil, errors.New("authentication is required, or there is no such repository: " +
			"store a token with a Git credential helper, or use the SSH URL")
	case isDenied(err):
		return nil, fmt.Errorf("authentication failed: %s refused the credentials", a.host)
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return nil, errNotFound
	case errors.Is(err, transport.ErrEmptyRemoteRepository):
		return nil, errEmpty
	case errors.As(err, &untrusted):
		return nil, fmt.Errorf(
			"%w (to trust a private authority, give its certificate file with --extra-ca or in GIT_SSL_CAINFO)", untrusted)
	}
	return r, err
}

func isDenied(err error) bool {
	return errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed)
}

func listHTTP(ctx context.Context, a address) (*remote, error) {
	// The endpoint has no credentials, because errors quote it.
	endpoint := &transport.Endpoint{
		Protocol: a.scheme,
		Host:     address{host: a.host}.authority(),
		Path:     (&url.URL{Path: a.path}).EscapedPath(),
	}
	var err error
	if endpoint.Port, err = strconv.Atoi(cmp.Or(a.port, "0")); err != nil {
		return nil, err
	}
	if file := os.Getenv("GIT_SSL_CAINFO"); file != "" {
		if endpoint.CaBundle, err = os.ReadFile(file); err != nil {
			return nil, fmt.Errorf("GIT_SSL_CAINFO: %w", err)
		}
	}
	if extra := trustOf(ctx).authorities; extra != "" {
		endpoint.CaBundle = append([]byte(extra), endpoint.CaBundle...)
	}
	var auth transport.AuthMethod
	if a.user != "" || a.password != "" {
		auth = &githttp.BasicAuth{Username: a.user, Password: a.password}
	}
	session, err := githttp.DefaultClient.NewUploadPackSession(endpoint, auth)
	if err != nil {
		return nil, err
	}
	ctx, cancel := Impatient(ctx)
	defer cancel()
	refs, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return nil, err
	}
	return &remote{refs: refs, upload: session.UploadPack, close: func() { _ = session.Close() }}, nil
}

// storedCredentials asks Git's helpers, with every way to prompt turned off.
// It returns nothing when they know nothing, or when there is no git.
func storedCredentials(ctx context.Context, a address) (user, password string) {
	ctx, cancel := context.WithTimeout(ctx, credentialTimeout)
	defer cancel()
	question := fmt.Sprintf("protocol=%s\nhost=%s\npath=%s\n", a.scheme, a.authority(), strings.TrimPrefix(a.path, "/"))
	if a.user != "" {
		question += "username=" + a.user + "\n"
	}
	git := exec.CommandContext(ctx, "git", "-c", "credential.interactive=false", "-c", "core.askPass=",
		"credential", "fill")
	git.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "GCM_INTERACTIVE=never")
	git.Stdin, git.WaitDelay = strings.NewReader(question+"\n"), time.Second
	answer, err := git.Output()
	if err != nil {
		return "", ""
	}
	for line := range strings.Lines(string(answer)) {
		switch key, value, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "="); key {
		case "username":
			user = value
		case "password":
			password = value
		}
	}
	return user, password
}
