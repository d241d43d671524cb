package gitserver

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// NewKey returns a new private key, in PEM and ready to sign.
func NewKey() ([]byte, ssh.Signer, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, nil, err
	}
	signer, err := ssh.NewSignerFromKey(key)
	return pem.EncodeToMemory(block), signer, err
}

func (s *Server) startSSH() {
	_, host, err := NewKey()
	s.must(err)
	clientKey, client, err := NewKey()
	s.must(err)
	config := &ssh.ServerConfig{}
	config.PublicKeyCallback = func(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if conn.User() != "git" {
			return nil, errors.New("no such user")
		}
		member := bytes.Equal(key.Marshal(), client.PublicKey().Marshal())
		return &ssh.Permissions{Extensions: map[string]string{"member": fmt.Sprint(member)}}, nil
	}
	config.AddHostKey(host)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	s.t.Cleanup(func() { _ = listener.Close() })
	s.SSH, s.ClientKey = "ssh://git@"+listener.Addr().String(), clientKey
	s.KnownHosts = knownhosts.Line([]string{listener.Addr().String()}, host.PublicKey()) + "\n"
	ctx := s.t.Context()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			go s.serveSSH(conn, config)
		}
	}()
}

func (s *Server) serveSSH(conn net.Conn, config *ssh.ServerConfig) {
	server, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		channel, requests, err := opening.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var exec struct{ Command string }
			ok := request.Type == "exec" && ssh.Unmarshal(request.Payload, &exec) == nil
			if request.Reply(ok, nil) == nil && ok {
				s.run(channel, exec.Command, server.Permissions.Extensions["member"] == "true")
			}
		}
	}
}

func (s *Server) run(channel ssh.Channel, command string, member bool) {
	var exit struct{ Status uint32 }
	repo := s.find(strings.Trim(strings.TrimPrefix(command, "git-upload-pack "), "'"))
	if repo == nil || repo.private && !member {
		_, _ = fmt.Fprintln(channel.Stderr(), "Repository not found.")
		exit.Status = 1
	} else if repo.advertise(channel) == nil {
		_ = repo.upload(channel, channel) // It fails for a client that only lists.
	}
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(exit))
	_ = channel.Close()
}
