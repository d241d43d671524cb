package core

import (
	"strings"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

func TestOnAnExistingClusterTheCoreClaimsOnlyWhatItIsOffered(t *testing.T) {
	claims := []string{
		"hostPort", "ingress-ready", "nodePort", "NodePort", "watchIngressWithoutClass=true",
		"Corefile", "name: coredns\n", "default.conf",
	}
	for existing, want := range map[settings.Existing]string{
		{}:                            strings.Join(claims, " "),
		{On: true}:                    "",
		{On: true, DNS: true}:         "default.conf",
		{On: true, IngressNode: true}: "hostPort ingress-ready",
	} {
		p := settings.Default()
		p.Existing = existing
		text := ""
		for _, component := range []string{Gitea, Ingress, DNS} {
			if objects := objectsOf(t, component, p); len(objects) > 0 {
				text += string(encode(t, objects...))
			}
		}
		var got []string
		for _, claim := range claims {
			if strings.Contains(text, claim) {
				got = append(got, claim)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v claims %q", existing, got)
		}
	}
}

func TestPathRoutingOnAnExistingClusterLeavesTheHostsSubdomainsAlone(t *testing.T) {
	p := settings.Default()
	p.Host, p.PathRouting, p.Existing = "corp.example", true, settings.Existing{On: true, DNS: true}
	if rules := string(encode(t, objectsOf(t, DNS, p)...)); !strings.Contains(rules, `regex ^corp\.example\.$`) {
		t.Error(rules)
	}
}
