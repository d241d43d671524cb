package image

import (
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"k8s.io/client-go/util/cert"
)

func TestPush(t *testing.T) {
	quiet := log.New(io.Discard, "", 0)
	handler := registry.New(registry.Logger(quiet))
	secure, plain := httptest.NewUnstartedServer(handler), httptest.NewServer(handler)
	secure.Config.ErrorLog = quiet
	secure.StartTLS()
	defer secure.Close()
	defer plain.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	otherCA, _, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	push := func(server *httptest.Server, ca []byte, program string) (string, error) {
		built, err := Of([]byte(program), "arm64")
		if err != nil {
			t.Fatal(err)
		}
		target := Registry{Host: server.Listener.Addr().String(), Username: "giteaAdmin", CA: ca}
		digest, err := target.Push(t.Context(), "app", built)
		return digest.String(), err
	}

	if _, err := push(secure, otherCA, "one"); err == nil || !strings.Contains(err.Error(), "unknown authority") {
		t.Errorf("with another CA: %v", err)
	}
	if _, err := push(plain, ca, "one"); err == nil {
		t.Error("it pushed over plain HTTP")
	}
	var digests []string
	for _, program := range []string{"one", "one", "two"} {
		digest, err := push(secure, ca, program)
		if err != nil {
			t.Fatal(err)
		}
		digests = append(digests, digest)
	}
	if digests[0] != digests[1] || digests[1] == digests[2] {
		t.Errorf("only another program should give another digest: %v", digests)
	}
	reference, err := name.ParseReference(secure.Listener.Addr().String() + "/giteaadmin/app@" + digests[2])
	if err != nil {
		t.Fatal(err)
	}
	pulled, err := remote.Image(reference, remote.WithTransport(secure.Client().Transport))
	if err != nil {
		t.Fatal(err)
	}
	config, err := pulled.ConfigFile()
	if err != nil || config.Architecture != "arm64" || config.Config.User != "65532:65532" {
		t.Errorf("the image's configuration is %+v, %v", config, err)
	}
}
