package core

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/yamldoc"
)

func objectsOf(t *testing.T, component string, p settings.Platform) []yamldoc.Document {
	t.Helper()
	objects, err := Objects(component, p, credentials.Placeholder())
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

func find(t *testing.T, objects []yamldoc.Document, kind, name string) yamldoc.Document {
	t.Helper()
	at := slices.IndexFunc(objects, func(o yamldoc.Document) bool { return o.Kind() == kind && o.Name() == name })
	if at < 0 {
		t.Fatalf("there is no %s %s", kind, name)
	}
	return objects[at]
}

func encode(t *testing.T, objects ...yamldoc.Document) []byte {
	t.Helper()
	text, err := yamldoc.Encode(objects...)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func proxied() settings.Platform {
	return settings.Platform{
		Protocol: "http", Host: "idp.test", Port: 8080, PathRouting: true,
		IngressHost: "localhost", ExternalURL: "https://proxy.test:9443",
	}
}

func byAddress() settings.Platform {
	return settings.Platform{Protocol: "https", Host: "192.0.2.1", Port: 443, PathRouting: true}
}

func TestIngressPodPortsAreThoseOfTheManifest(t *testing.T) {
	deployment := encode(t, find(t, objectsOf(t, Ingress, settings.Default()), "Deployment", ingressName))
	for _, protocol := range []string{"http", "https"} {
		want := fmt.Sprintf("name: %s, containerPort: %d,", protocol, IngressPodPort(protocol))
		if !bytes.Contains(deployment, []byte(want)) {
			t.Errorf("the ingress's Deployment lacks %q", want)
		}
	}
}

func TestObjectsAreValidOrderedAndRepeatable(t *testing.T) {
	decoder := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
	exposed := settings.Default()
	exposed.Exposed = true
	for _, p := range []settings.Platform{settings.Default(), proxied(), byAddress(), exposed} {
		for _, component := range Components() {
			objects := objectsOf(t, component, p)
			if !bytes.Equal(encode(t, objects...), encode(t, objectsOf(t, component, p)...)) {
				t.Errorf("%s differs between calls", component)
			}
			if component != DNS && objects[0].Kind() != "Namespace" || !isWorkload(objects[len(objects)-1]) {
				t.Errorf("%s is out of order", component)
			}
			Stamp(objects)
			for _, object := range objects {
				text := encode(t, object)
				if _, _, err := decoder.Decode(text, nil, nil); err != nil {
					t.Errorf("%s %s: %v", object.Kind(), object.Name(), err)
				}
				if clusterScoped(object.Kind()) != (object.Namespace() == "") {
					t.Errorf("%s %s has the namespace %q", object.Kind(), object.Name(), object.Namespace())
				}
				if bytes.Contains(text, []byte("imagePullPolicy: Always")) || bytes.Contains(text, []byte(":latest")) {
					t.Errorf("%s %s has an image that is not pinned", object.Kind(), object.Name())
				}
			}
		}
	}
}

func TestVersionsAreThoseOfTheImages(t *testing.T) {
	for _, component := range []string{ArgoCD, Gitea, Ingress} {
		version := Versions()[component]
		image := regexp.MustCompile(`image: \S+:` + regexp.QuoteMeta(version))
		if version == "" || !image.Match(encode(t, objectsOf(t, component, settings.Default())...)) {
			t.Errorf("%s has no image of version %q", component, version)
		}
	}
}

func TestCRDs(t *testing.T) {
	crds, err := CRDs()
	if err != nil || len(crds) != 3 || crds[1].GetName() != "applicationsets.argoproj.io" {
		t.Errorf("got %d definitions, %v", len(crds), err)
	}
	if _, ok := CRD("Deployment"); ok {
		t.Error("found a definition of Deployment")
	}
}

func TestIngresses(t *testing.T) {
	for _, test := range []struct {
		component string
		p         settings.Platform
		want      string
	}{
		{ArgoCD, settings.Default(), "argocd.cnoe.localtest.me/ 443"},
		{ArgoCD, settings.Platform{Protocol: "http", Host: "a.test", Port: 80}, "argocd.a.test/ 80"},
		{ArgoCD, proxied(), "idp.test/argocd(/|$)(.*) 80, localhost/argocd(/|$)(.*) 80, proxy.test/argocd(/|$)(.*) 80"},
		{Gitea, settings.Default(), "gitea.cnoe.localtest.me/ 3000"},
		{Gitea, byAddress(), "/gitea(/|$)(.*) 3000, /v2(/|$)(.*) 3000, /v2/gitea(/|$)(.*) 3000"},
	} {
		var got []string
		for _, object := range objectsOf(t, test.component, test.p) {
			for _, rule := range yamldoc.Items(yamldoc.Get(object.Node, "spec", "rules")) {
				path := yamldoc.Items(yamldoc.Get(rule, "http", "paths"))[0]
				port := yamldoc.String(path, "backend", "service", "port", "number")
				got = append(got, yamldoc.String(rule, "host")+yamldoc.String(path, "path")+" "+port)
			}
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestIngressServicePorts(t *testing.T) {
	for want, p := range map[string]settings.Platform{
		"80:http 443:https 8443:https":           settings.Default(),
		"80:http 443:https":                      {Protocol: "https", Host: "a.test", Port: 443},
		"80:http 443:https 8080:http 9443:https": proxied(),
	} {
		var got []string
		service := find(t, objectsOf(t, Ingress, p), "Service", ingressName)
		for _, port := range yamldoc.Items(yamldoc.Get(service.Node, "spec", "ports")) {
			got = append(got, fmt.Sprintf("%s:%s", yamldoc.String(port, "port"), yamldoc.String(port, "targetPort")))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestDNSRewritesOnlyThePlatformsNames(t *testing.T) {
	configMap := find(t, objectsOf(t, DNS, proxied()), "ConfigMap", "coredns-conf-default")
	conf := yamldoc.String(configMap.Node, "data", "default.conf")
	rules := regexp.MustCompile(`name regex (\S+)`).FindAllStringSubmatch(conf, -1)
	for name, want := range map[string]bool{
		"idp.test.": true, "a.b.idp.test.": true, "proxy.test.": true,
		"a.proxy.test.": false, "localhost.": false,
		"myidp.test.": false, "idpxtest.": false, "idp.test.svc.cluster.local.": false,
	} {
		matches := func(rule []string) bool { return regexp.MustCompile(rule[1]).MatchString(name) }
		if got := slices.ContainsFunc(rules, matches); got != want {
			t.Errorf("%s is rewritten: %v", name, got)
		}
	}
}

func TestAHostThatIsNotANameIsRefused(t *testing.T) {
	if _, err := Objects(DNS, settings.Platform{Host: "a.test\nforward . x"}, credentials.Placeholder()); err == nil {
		t.Error("no error")
	}
}

func TestGiteaKnowsItsURL(t *testing.T) {
	ini := secretValue(t, Gitea, proxied(), "my-gitea-platform", "platform.ini")
	if !strings.Contains(ini, "ROOT_URL = https://proxy.test:9443/gitea/\n") {
		t.Errorf("got %s", ini)
	}
}

func TestStampRollsOnlyThePodsThatReadAChange(t *testing.T) {
	for _, test := range []struct{ component, kind, name, field, key, want string }{
		{ArgoCD, "ConfigMap", "argocd-cm", "data", "accounts.me", ""},
		{ArgoCD, "ConfigMap", "argocd-tls-certs-cm", "data", "a.test", ""},
		{ArgoCD, "ConfigMap", "argocd-cm", "data", "timeout.reconciliation",
			"argocd-application-controller argocd-repo-server"},
		{ArgoCD, "ConfigMap", "argocd-cmd-params-cm", "data", "server.insecure", "argocd-server"},
		{Gitea, "Secret", "gitea-credential", "stringData", "token", ""},
		{Gitea, "Secret", "gitea-credential", "stringData", "password", "my-gitea"},
		{Gitea, "Secret", "my-gitea-inline-config", "stringData", "server", "my-gitea"},
		{Ingress, "Secret", certificateSecret, "data", "tls.crt", ingressName},
		{DNS, "ConfigMap", "coredns", "data", "Corefile", "coredns"},
		{DNS, "ConfigMap", "coredns-conf-default", "data", "default.conf", "coredns"},
	} {
		before, after := objectsOf(t, test.component, settings.Default()), objectsOf(t, test.component, settings.Default())
		changed := find(t, after, test.kind, test.name).Node
		yamldoc.Set(changed, yamldoc.Scalar("eA=="), test.field, test.key)
		Stamp(before)
		Stamp(after)
		var rolled []string
		for i, object := range after {
			if isWorkload(object) && !bytes.Equal(encode(t, object), encode(t, before[i])) {
				rolled = append(rolled, object.Name())
			}
		}
		if got := strings.Join(rolled, " "); got != test.want {
			t.Errorf("%s of %s rolls %q, want %q", test.key, test.name, got, test.want)
		}
		if yamldoc.Get(changed, "stringData") != nil {
			t.Errorf("%s still has stringData", test.name)
		}
	}
}
