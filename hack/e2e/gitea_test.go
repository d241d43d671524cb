//go:build e2e

package e2e

import (
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"github.com/go-git/go-git/v5/storage/memory"
	"golang.org/x/crypto/ssh"
)

func (c *cluster) testGiteaSSH(t *testing.T) {
	if !strings.Contains(run(t, exec.Command(engine(), "port", c.name+"-control-plane")).ok(t).stdout, "32222") {
		t.Skip("port 32222 was taken, so SSH is not published")
	}
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	signer, err := ssh.NewSignerFromKey(private)
	if err != nil {
		t.Fatal(err)
	}
	key := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
	fetch(c.web(t), "POST", c.url("gitea")+"/api/v1/user/keys",
		fmt.Sprintf(`{"title": %q, "key": %q}`, key[len(key)-20:], key),
		"Authorization", "token "+c.secret(t, "gitea").Token, "Content-Type", "application/json").ok(t)
	auth := &gitssh.PublicKeys{User: "git", Signer: signer}
	auth.HostKeyCallback = func(string, net.Addr, ssh.PublicKey) error { return nil } // it is made anew with each cluster
	repository, err := git.CloneContext(t.Context(), memory.NewStorage(), nil,
		&git.CloneOptions{URL: "ssh://git@127.0.0.1:32222/giteaAdmin/idpbuilder-e2e-hello-manifests.git", Auth: auth})
	if err != nil {
		t.Fatal(err)
	}
	head, err := repository.Head()
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the commit cloned over SSH",
		head.Hash().String(), c.field(t, "argocd", "application/hello", ".status.sync.revision"))
}

func (c *cluster) testRegistry(t *testing.T) { c.checkRegistry(t, "gitea.cnoe.localtest.me:"+c.port) }

// checkRegistry pushes an image from the host to Gitea's registry, and runs it in a pod.
func (c *cluster) checkRegistry(t *testing.T, host string) {
	t.Helper()
	program := c.inPod(t, busybox,
		"tar -chf - /bin/sh $(ls -d /lib/*.so* /lib64/*.so* 2>/dev/null) 2>/dev/null").ok(t).stdout
	client, gitea := c.web(t), c.secret(t, "gitea")
	api, login := "https://"+host+"/v2/giteaadmin/greeter", basic(gitea.Username, gitea.Password)
	upload := func(mediaType, content string) (descriptor, digest string) {
		digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
		fetch(client, "POST", api+"/blobs/uploads/?digest="+digest, content,
			"Authorization", login, "Content-Type", "application/octet-stream").ok(t)
		return fmt.Sprintf(`{"mediaType": "application/vnd.oci.image.%s", "digest": %q, "size": %d}`,
			mediaType, digest, len(content)), digest
	}
	layer, digest := upload("layer.v1.tar", program)
	config, _ := upload("config.v1+json", fmt.Sprintf(
		`{"os": "linux", "architecture": %q, "rootfs": {"type": "layers", "diff_ids": [%q]},
  "config": {"Entrypoint": ["/bin/sh", "-c", "echo from the registry"]}}`,
		c.field(t, "default", "nodes", ".items[0].status.nodeInfo.architecture"), digest))
	const manifestType = "application/vnd.oci.image.manifest.v1+json"
	fetch(client, "PUT", api+"/manifests/1",
		fmt.Sprintf(`{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`, manifestType, config, layer),
		"Authorization", login, "Content-Type", manifestType).ok(t)

	c.kubectl(t, "run", "greeter", "-n", "default", "--restart=Never", "--image", host+"/giteaadmin/greeter:1")
	c.kubectl(t, "wait", "-n", "default", "pod/greeter", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=1m")
	equal(t, "the pod's output", c.kubectl(t, "logs", "-n", "default", "greeter"), "from the registry")
	c.kubectl(t, "delete", "-n", "default", "pod/greeter")
}
