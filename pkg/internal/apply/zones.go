package apply

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/observe"
)

// stubDomains returns a Corefile for each package, with a server block for each of its zones whose Service exists.
func stubDomains(cluster *observe.Observer, p *plan.Plan) kube.Fields {
	files := kube.Fields{}
	for _, pkg := range p.Packages {
		blocks := ""
		for _, zone := range pkg.Spec.DNS {
			if service := serviceOf(cluster, zone); service != nil {
				// The package's checks allow nothing in these that a Corefile would have to quote.
				address := net.JoinHostPort(service.Spec.ClusterIP, strconv.Itoa(zone.Service.Port))
				blocks += fmt.Sprintf("%s:53 {\n    errors\n    forward . %s\n}\n", zone.Zone, address)
				files[pkg.Name+".server"] = blocks
			}
		}
	}
	return files
}

// serviceOf returns a zone's Service once that has a cluster IP.
func serviceOf(cluster *observe.Observer, zone spec.Zone) *corev1.Service {
	service := cluster.Services.Get(zone.Service.Namespace, zone.Service.Name)
	if service == nil || net.ParseIP(service.Spec.ClusterIP) == nil {
		return nil
	}
	return service
}

// zoneBinder keeps CoreDNS in step with the live addresses of the packages' DNS servers.
type zoneBinder struct {
	env     *environment.Environment
	monitor *wait.Monitor
	plan    *plan.Plan
	// mutex keeps one package's older view of the Services from being written over another's newer one.
	mutex sync.Mutex
}

// bind sends a package's zones to its Services as soon as those exist, and waits until CoreDNS does so.
func (b *zoneBinder) bind(ctx context.Context, name string, zones []spec.Zone, say func(string)) error {
	var services []*corev1.Service
	err := b.monitor.Until(ctx, name, say, func() (status wait.Status, _ error) {
		services = nil
		for _, zone := range zones {
			service := serviceOf(b.env.Cluster, zone)
			if services = append(services, service); service == nil {
				status.Findings = append(status.Findings, diagnose.Finding{
					Object: kube.Ref{Kind: "Service", Namespace: zone.Service.Namespace, Name: zone.Service.Name},
					Text:   fmt.Sprintf("does not exist with a cluster IP, and the zone %s needs it (%s)", zone.Zone, zone.At),
					Kind:   diagnose.Cause,
				})
			}
		}
		return status, nil
	})
	if err != nil {
		return err
	}
	for _, service := range services {
		if err := b.restartOlderPods(ctx, name, service); err != nil {
			return err
		}
	}
	b.mutex.Lock()
	workloads, err := coreDNS(ctx, b.env, b.plan)
	b.mutex.Unlock()
	if err != nil {
		return err
	}
	rollouts := &wait.Rollouts{Cluster: b.env.Cluster, Workloads: workloads, AcceptOldPods: true}
	return b.monitor.Until(ctx, name, say, func() (wait.Status, error) { return rollouts.Status(), nil })
}

// restartOlderPods replaces the pods that started before their Service was made, and waits for the new
// ones. A DNS server that answers with its own Service's address learns that address when it starts.
func (b *zoneBinder) restartOlderPods(ctx context.Context, name string, service *corev1.Service) error {
	older := func(pod *corev1.Pod) bool { return pod.CreationTimestamp.Before(&service.CreationTimestamp) }
	pods, err := b.env.Client.PodsOf(ctx, service)
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return !older(&pod) || metav1.GetControllerOf(&pod) == nil // nothing would replace the latter
	})
	if err != nil || len(pods) == 0 {
		return err
	}
	for _, pod := range pods {
		if err := b.env.Client.DeletePod(ctx, &pod); err != nil {
			return err
		}
	}
	return b.monitor.Until(ctx, name, nil, func() (status wait.Status, _ error) {
		newer := slices.DeleteFunc(b.env.Cluster.PodsOf(service), older)
		for _, pod := range newer {
			if finding, unready := diagnose.Pod(b.env.Cluster, pod, time.Now()); unready {
				status.Findings = append(status.Findings, finding)
			}
		}
		if len(status.Findings) == 0 && !slices.ContainsFunc(newer, kube.Ready) {
			status.Findings = diagnose.Waiting("waiting for its pods to be replaced")
		}
		return status, nil
	})
}
