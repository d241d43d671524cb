package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
)

// maxComplaint bounds what is quoted of a server's error output.
const maxComplaint = 1024

// connectSSH holds the connection itself, because go-git's handshake has no deadline.
func connectSSH(ctx context.Context, a address) (*remote, error) {
	host, err := readSSHConfig(a)
	if err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", host.address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(answerTimeout)) // It fails only on a closed connection.
	client, err := logIn(ctx, conn, host)
	_ = conn.SetDeadline(time.Time{})
	var r *remote
	if err == nil {
		r, err = startUpload(client, a.path)
	}
	if err != nil {
		cancel()
		return nil, err
	}
	hangUp := r.close
	r.close = func() { hangUp(); cancel() }
	return r, nil
}

func logIn(ctx context.Context, conn net.Conn, host sshHost) (*ssh.Client, error) {
	known, err := knownhosts.NewDB(host.knownHosts...)
	if err != nil {
		return nil, fmt.Errorf("reading the known SSH hosts: %w", err)
	}
	signers, locked := host.keys(ctx)
	c, channels, requests, err := ssh.NewClientConn(conn, host.keyName, &ssh.ClientConfig{
		User:              host.user,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signers...)},
		HostKeyCallback:   known.HostKeyCallback(),
		HostKeyAlgorithms: known.HostKeyAlgorithms(host.keyName),
	})
	switch {
	case err == nil:
		return ssh.NewClient(c, channels, requests), nil
	case knownhosts.IsHostUnknown(err):
		return nil, fmt.Errorf(
			"unknown host key: %s is not in known_hosts: connect once with ssh, and check its fingerprint",
			knownhosts.Normalize(host.keyName))
	case knownhosts.IsHostKeyChanged(err):
		return nil, fmt.Errorf("the host key of %s is not the one in known_hosts: find out why before you replace it",
			knownhosts.Normalize(host.keyName))
	case !strings.Contains(err.Error(), "unable to authenticate"):
		return nil, err
	case len(locked) > 0:
		return nil, fmt.Errorf("authentication failed, and %s needs a passphrase: add it to your agent with ssh-add",
			strings.Join(locked, ", "))
	case len(signers) == 0:
		return nil, errors.New("authentication failed: there is no key in ssh-agent or ~/.ssh")
	}
	return nil, fmt.Errorf("authentication failed: %s accepts none of your SSH keys for the user %q",
		host.address, host.user)
}

func startUpload(client *ssh.Client, path string) (*remote, error) {
	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	in, inErr := session.StdinPipe()
	out, outErr := session.StdoutPipe()
	complaints, errErr := session.StderrPipe()
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	quoted := "'" + strings.NewReplacer(`'`, `'\''`, `!`, `'\!'`).Replace(path) + "'"
	if err := cmp.Or(inErr, outErr, errErr, session.Start("git-upload-pack "+quoted)); err != nil {
		return nil, err
	}
	refs := packp.NewAdvRefs()
	switch err := refs.Decode(out); {
	case errors.Is(err, packp.ErrEmptyInput):
		said, _ := io.ReadAll(io.LimitReader(complaints, maxComplaint))
		return nil, fmt.Errorf("%w: the server says %q", errNotFound, bytes.TrimSpace(said))
	case errors.Is(err, packp.ErrEmptyAdvRefs), err == nil && refs.IsEmpty():
		return nil, errEmpty
	case err != nil:
		return nil, err
	}
	upload := func(_ context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
		var message bytes.Buffer
		err := cmp.Or(request.UploadRequest.Encode(&message), pktline.NewEncoder(&message).EncodeString("done\n"))
		if err != nil {
			return nil, err
		}
		if _, err := message.WriteTo(in); err != nil {
			return nil, err
		}
		response := packp.NewUploadPackResponse(request)
		return response, response.Decode(io.NopCloser(out))
	}
	// An empty request tells a server that is still waiting that nothing is wanted.
	return &remote{refs: refs, upload: upload, close: func() { _, _ = in.Write(slices.Clone(pktline.FlushPkt)) }}, nil
}
