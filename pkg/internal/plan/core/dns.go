package core

import (
	"fmt"
	"net"
	"regexp"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
)

const dnsRule = `rewrite stop {
    name regex ^%s%s\.$ %s.%s.svc.cluster.local.
    answer auto
}
`

// dns makes the platform's hosts resolve, in pods, to the ingress.
func (b *builder) dns(p settings.Platform) {
	var conf strings.Builder
	conf.WriteString("# The platform's hosts lead to the ingress. Your own rules belong in coredns-conf-custom.\n")
	for i, host := range credentials.Hosts(p) {
		if net.ParseIP(host) != nil {
			continue
		}
		subdomains := `(.+\.)?`
		// What lies below a proxy's name is not ours, and on another's cluster nothing is that we do not need.
		switch alone := p.PathRouting && (i > 0 || p.Existing.On); {
		case alone && host == "localhost":
			continue
		case alone:
			subdomains = ""
		case host == "localhost":
			subdomains = `.+\.`
		}
		fmt.Fprintf(&conf, dnsRule, subdomains, regexp.QuoteMeta(host), ingressName, NamespaceOf(Ingress))
	}
	b.add("v1", "ConfigMap", b.named("coredns-conf-default"), fields{"data": fields{"default.conf": conf.String()}})
}
