package spec

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// validator reports a value that breaks one of Kubernetes's rules.
type validator func(at problem.Place, what, value string, rule func(string) []string)

// check validates what the types cannot, and fills in defaults.
func (s *Spec) check() problem.List {
	problems := s.checkAccounts()
	valid := func(at problem.Place, what, value string, rule func(string) []string) {
		if faults := rule(value); len(faults) > 0 {
			reason, _, _ := strings.Cut(faults[0], " (e.g.")
			problems.Errorf(at, "%s %q is not valid: %s", what, value, reason)
		}
	}
	known := []string{"amd64", "arm64", "ppc64le", "riscv64", "s390x"}
	for _, name := range s.Architectures {
		if !slices.Contains(known, name.Value) {
			problems.Errorf(name.At, "the architecture %q is not one of %s", name.Value, strings.Join(known, ", "))
		}
	}
	for _, secret := range s.Secrets {
		faults := secret.check(valid)
		problems.Add(faults)
	}
	var faults problem.List
	s.Images, faults = checkImages(s.Images)
	problems.Add(faults)
	for i := range s.DNS {
		zone := &s.DNS[i]
		zone.Zone = strings.ToLower(strings.TrimSuffix(zone.Zone, "."))
		zone.Service.Port = cmp.Or(zone.Service.Port, 53)
		// This is what keeps a value from adding a directive to the Corefile.
		valid(zone.At, "the zone", zone.Zone, validation.IsDNS1123Subdomain)
		tooLong := func(label string) bool { return len(label) > validation.DNS1123LabelMaxLength }
		if slices.ContainsFunc(strings.Split(zone.Zone, "."), tooLong) {
			problems.Errorf(zone.At, "the zone %q is not valid: no part of it may be longer than 63 characters", zone.Zone)
		}
		valid(zone.At, "the namespace", zone.Service.Namespace, validation.IsDNS1123Label)
		valid(zone.At, "the Service name", zone.Service.Name, validation.IsDNS1123Label)
		if len(validation.IsValidPortNum(zone.Service.Port)) > 0 {
			problems.Errorf(zone.At, "port %d is not from 1 to 65535", zone.Service.Port)
		}
	}
	for _, point := range s.ExtensionPoints {
		valid(point.At, "the point name", point.Name, validation.IsDNS1123Label)
		if segments, err := fieldpath.Parse(point.Path); err != nil || len(segments) == 0 {
			problems.Errorf(point.At, "path %q is not a field path such as spec.items[0].enum", point.Path)
		}
	}
	for _, extension := range s.Extends {
		if !strings.Contains(extension.Point, "/") {
			problems.Errorf(extension.At, "point %q must be written PACKAGE/NAME", extension.Point)
		}
	}
	for i := range s.Patches {
		problems.Add(s.Patches[i].check())
	}
	for _, link := range s.Links {
		if u, err := url.Parse(link.URL); err != nil || u.Scheme == "" {
			problems.Errorf(link.At, "the link %q needs a whole URL, not %q", link.Name, link.URL)
		}
	}
	return problems
}
