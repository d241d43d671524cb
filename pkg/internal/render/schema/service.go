package schema

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/api/service"
	"k8s.io/kubernetes/pkg/apis/core"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

// The default of the API server's --service-node-port-range.
const firstNodePort, lastNodePort = 30000, 32767

// createService validates a Service with stand-ins for what the server would have allocated by then.
func createService(s *core.Service) field.ErrorList {
	if s.Spec.ClusterIP != "" && len(s.Spec.ClusterIPs) == 0 {
		s.Spec.ClusterIPs = []string{s.Spec.ClusterIP}
	}
	allocated := *s
	if service.NeedsHealthCheck(s) && s.Spec.HealthCheckNodePort == 0 {
		allocated.Spec.HealthCheckNodePort = firstNodePort
	}
	return corevalidation.ValidateServiceCreate(&allocated)
}

// updateService takes what one revision leaves to the server to be what the other one asks for.
func updateService(updated, old *core.Service) field.ErrorList {
	if address := updated.Spec.ClusterIP; address != old.Spec.ClusterIP && address != "" &&
		slices.Equal(updated.Spec.ClusterIPs, old.Spec.ClusterIPs) {
		updated.Spec.ClusterIPs = []string{address}
	}
	if updated.Spec.ClusterIP == core.ClusterIPNone && old.Spec.ClusterIP == "" {
		old.Spec.ClusterIP, old.Spec.ClusterIPs = "10.96.0.2", []string{"10.96.0.2"} // It had some address.
	}
	for _, pair := range [][2]*core.Service{{old, updated}, {updated, old}} {
		to, from := &pair[0].Spec, &pair[1].Spec
		if to.Type == core.ServiceTypeExternalName {
			continue
		}
		if to.ClusterIP == "" && (from.ClusterIP != core.ClusterIPNone || to.Type == core.ServiceTypeClusterIP) {
			to.ClusterIP, to.ClusterIPs = from.ClusterIP, from.ClusterIPs
		}
		if len(to.IPFamilies) == 0 {
			to.IPFamilies = from.IPFamilies
		}
		if to.HealthCheckNodePort == 0 && service.NeedsHealthCheck(pair[0]) {
			to.HealthCheckNodePort = cmp.Or(from.HealthCheckNodePort, firstNodePort)
		}
	}
	for _, s := range []*core.Service{old, updated} {
		if s.Spec.IPFamilyPolicy == nil && s.Spec.Type != core.ServiceTypeExternalName {
			s.Spec.IPFamilyPolicy = new(core.IPFamilyPolicySingleStack)
		}
	}
	return corevalidation.ValidateServiceUpdate(updated, old)
}

// nodePorts warns of the ports that only a cluster with a wider range allows.
func (r *report) nodePorts(s *core.Service) {
	check := func(path string, port int32) {
		if port > 0 && port < firstNodePort || port > lastNodePort && port < 1<<16 {
			r.add(problem.Warning, RuleClusterSetting, locate(r.doc.Node, path, nil).at, path,
				fmt.Sprintf("Invalid value: %d: provided port is not in the valid range. The range of valid ports is %d-%d"+
					", unless the API server's --service-node-port-range says otherwise", port, firstNodePort, lastNodePort))
		}
	}
	for i, port := range s.Spec.Ports {
		check(fmt.Sprintf("spec.ports[%d].nodePort", i), port.NodePort)
	}
	check("spec.healthCheckNodePort", s.Spec.HealthCheckNodePort)
}
