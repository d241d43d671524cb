package plan

import (
	"slices"
	"strings"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/credentials"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

const servicesZone = "svc.cluster.local"

// checkClaims reports the DNS zones and Secrets that more than one party wants.
func (p *planner) checkClaims() {
	type owner struct {
		name string
		at   problem.Place
	}
	owners := map[string]owner{}
	claim := func(what string, by owner) {
		if first, taken := owners[what]; taken {
			p.problems.Errorf(by.at, "%s and %s (%s) both claim %s: only one may", by.name, first.name, first.at, what)
			return
		}
		owners[what] = by
	}
	for component, objects := range p.plan.Core {
		for _, object := range objects {
			if object.Kind() == "Secret" {
				owners["the Secret "+object.Namespace()+"/"+object.Name()] = owner{component, problem.Place{File: "core"}}
			}
		}
	}
	reserved := append(credentials.Hosts(p.Platform), servicesZone)
	for _, pkg := range p.plan.Packages {
		for _, zone := range pkg.Spec.DNS {
			claim("the zone "+zone.Zone, owner{pkg.Name, zone.At})
			inZone := func(name string) bool { return strings.HasSuffix("."+name, "."+zone.Zone) }
			if i := slices.IndexFunc(reserved, inZone); i >= 0 {
				p.problems.Errorf(zone.At, "the zone %s would take %s from the platform: choose another", zone.Zone, reserved[i])
			} else if strings.HasSuffix(zone.Zone, "."+servicesZone) {
				p.problems.Errorf(zone.At, "the zone %s would take names from the cluster's Services: choose another", zone.Zone)
			}
		}
		for _, secret := range pkg.Spec.Deliveries() {
			for _, namespace := range secret.Namespaces {
				claim("the Secret "+namespace+"/"+secret.Name, owner{pkg.Name, secret.At})
			}
		}
	}
}
