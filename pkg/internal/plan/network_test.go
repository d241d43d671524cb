package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	custom "github.com/idpbuilder/idpbuilder/custom-packages"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/source/load"
	reference "github.com/idpbuilder/idpbuilder/ref-implementation"
)

func planBehind(t *testing.T, proxy string) (p *Plan, crossplane *Package) {
	t.Helper()
	in := fresh()
	var err error
	if in.Catalog, err = load.NewCatalog(reference.FS(), custom.FS()); err != nil {
		t.Fatal(err)
	}
	in.Credentials.Network.Proxy = &settings.Proxy{HTTP: "http://open.test:3128", HTTPS: proxy}
	p, problems := Make(in)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return p, p.Packages[slices.IndexFunc(p.Packages, func(pkg *Package) bool { return pkg.ID == "crossplane" })]
}

func TestAProxysPasswordIsOnlyInSecrets(t *testing.T) {
	const proxy = "http://me:s3cret@proxy.test:3128"
	p, crossplane := planBehind(t, proxy)
	var public []any
	for _, objects := range p.Core {
		for _, object := range objects {
			if object.Kind() != "Secret" {
				public = append(public, object.Unstructured())
			}
		}
	}
	for _, pkg := range p.Packages {
		for _, app := range pkg.Applications {
			public = append(public, app.Unstructured())
		}
	}
	if strings.Contains(fmt.Sprint(public...), "s3cret") {
		t.Error("the password is in an Application, or in a core object that is no Secret")
	}

	if len(crossplane.Secrets) != 1 || crossplane.Secrets[0].Data["HTTPS_PROXY"] != proxy {
		t.Fatalf("Crossplane's Secrets are %v", crossplane.Secrets)
	}
	secret, application := crossplane.Secrets[0], fmt.Sprint(crossplane.Applications[0].Unstructured())
	for _, want := range []string{"name: " + secret.Name + ", key: HTTPS_PROXY", "HTTP_PROXY:http://open.test:3128"} {
		if !strings.Contains(application, want) {
			t.Errorf("no %q in %s", want, application)
		}
	}
	if _, changed := planBehind(t, "http://me:other@proxy.test:3128"); changed.Secrets[0].Name == secret.Name {
		t.Error("a new password leaves the Secret's name, so the pod would keep the old one")
	}
	if _, open := planBehind(t, "http://proxy.test:3128"); len(open.Secrets) > 0 {
		t.Errorf("a proxy with no password needs %v", open.Secrets)
	}
}
