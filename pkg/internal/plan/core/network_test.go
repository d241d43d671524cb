package core

import (
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func TestArgoCDGetsTheNetworkSettings(t *testing.T) {
	c := credentials.Placeholder()
	proxy := &settings.Proxy{HTTPS: "http://me:s3cret@proxy", Cluster: []string{".svc"}}
	c.Network = settings.Network{ExtraCA: "PEM", Proxy: proxy}
	objects, err := Objects(ArgoCD, settings.Default(), c)
	if err != nil {
		t.Fatal(err)
	}
	texts := map[string]string{}
	for _, object := range objects {
		text, err := yamldoc.Encode(object)
		if texts[object.Kind()+"/"+object.Name()] = string(text); err != nil || strings.Contains(string(text), "s3cret") {
			t.Errorf("%s %s shows the password, or: %v", object.Kind(), object.Name(), err)
		}
	}
	for _, name := range []string{"Deployment/argocd-repo-server", "StatefulSet/argocd-application-controller"} {
		for _, want := range []string{
			"name: " + proxySecret, ".svc," + APIServerHost + ",argocd-repo-server",
			"mountPath: /etc/ssl/certs", "name: REDIS_PASSWORD",
		} {
			if !strings.Contains(texts[name], want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
	}
}
