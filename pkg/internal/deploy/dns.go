package deploy

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/progress"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/existing"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait/diagnose"
)

const (
	dnsNamespace   = "kube-system"
	hostsDNSConfig = "coredns-conf-default"
	userDNSConfig  = "coredns-conf-custom"
	zonesDNSConfig = "coredns-conf-packages"
)

// dnsBinder keeps CoreDNS in step with the live addresses of the packages' DNS servers.
type dnsBinder struct {
	*run
	mutex sync.Mutex
}

// stubDomain returns the Corefile's server block for a zone, whose fields spec has checked.
func stubDomain(zone spec.Zone, address string) string {
	return fmt.Sprintf("%s:53 {\n    errors\n    forward . %s\n}\n", zone.Zone, net.JoinHostPort(address, strconv.Itoa(zone.Service.Port)))
}

func (b *dnsBinder) service(zone spec.Zone) *corev1.Service {
	if service := b.observer.Services.Get(zone.Service.Namespace, zone.Service.Name); service != nil && net.ParseIP(service.Spec.ClusterIP) != nil {
		return service
	}
	return nil
}

// apply writes CoreDNS's configuration, with the zones whose Services exist. A change replaces
// the pods, since a mounted ConfigMap can take over a minute to reach them.
func (b *dnsBinder) apply(ctx context.Context) ([]*unstructured.Unstructured, error) {
	host := b.Plan.Platform.Guest
	if host.On && !host.DNS {
		return nil, nil
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	zones := fields{}
	for _, pkg := range b.Plan.Packages {
		blocks := ""
		for _, zone := range pkg.Spec.DNS {
			if service := b.service(zone); service != nil {
				blocks += stubDomain(zone, service.Spec.ClusterIP)
				zones[pkg.Name+".server"] = blocks
			}
		}
	}
	configMaps := b.Client.CoreV1().ConfigMaps(dnsNamespace)
	users, err := configMaps.Get(ctx, userDNSConfig, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		users = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: userDNSConfig}, Data: map[string]string{"custom.conf": ""}}
		users, err = configMaps.Create(ctx, users, metav1.CreateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("ConfigMap %s/%s: %w", dnsNamespace, userDNSConfig, err)
	}
	objects := append(b.objectsOf(core.DNS), kube.Object("v1", "ConfigMap", dnsNamespace, zonesDNSConfig, fields{"data": zones}))
	checksum := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, zones, users.Data)))
	if host.On {
		return b.extend(ctx, objects, checksum)
	}
	for _, object := range objects {
		if object.GetKind() == "Deployment" && object.GetName() == "coredns" {
			if err := unstructured.SetNestedField(object.Object, checksum, "spec", "template", "metadata", "annotations", "idpbuilder.dev/zones"); err != nil {
				return nil, err
			}
			// Pods that serve nothing need not outlast their successors' start. On a new cluster, kubeadm's then never run.
			if live := b.observer.Deployments.Get(dnsNamespace, object.GetName()); live != nil && live.Status.AvailableReplicas == 0 {
				if strategy, _, _ := unstructured.NestedString(object.Object, "spec", "strategy", "type"); strategy == "RollingUpdate" {
					if err := unstructured.SetNestedField(object.Object, "100%", "spec", "strategy", "rollingUpdate", "maxUnavailable"); err != nil {
						return nil, err
					}
				}
			}
		}
	}
	return b.Client.ApplyAll(ctx, objects)
}

// extend is apply's last step for a CoreDNS whose own configuration must stay.
func (b *dnsBinder) extend(ctx context.Context, objects []*unstructured.Unstructured, checksum string) ([]*unstructured.Unstructured, error) {
	for _, object := range objects {
		checksum = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, checksum, object.Object["data"])))
	}
	if _, err := b.Client.ApplyAll(ctx, objects); err != nil {
		return nil, err
	}
	files := existing.DNSFiles{Rules: []string{hostsDNSConfig, userDNSConfig}, Zones: zonesDNSConfig, Checksum: checksum}
	deployment, err := existing.ExtendDNS(ctx, b.Client, files)
	return []*unstructured.Unstructured{deployment}, err
}

// update applies, and waits until only the new configuration answers.
func (b *dnsBinder) update(ctx context.Context, name string, lenient bool, say func(string)) error {
	workloads, err := b.apply(ctx)
	if err != nil {
		return err
	}
	return b.awaitWorkloads(ctx, name, workloads, lenient, say)
}

// bind sends a package's zones to its Services, as soon as those exist.
func (b *dnsBinder) bind(ctx context.Context, pkg *plan.Package) error {
	name := "dns " + pkg.Name
	return progress.Step(b.Reporter, name, func(say func(string)) error {
		err := b.monitor.until(ctx, name, func() (result status, _ error) {
			for _, zone := range pkg.Spec.DNS {
				if b.service(zone) == nil {
					ref := kube.Ref{Kind: "Service", Namespace: zone.Service.Namespace, Name: zone.Service.Name}
					text := fmt.Sprintf("does not exist with a cluster IP, and the zone %s needs it (%s)", zone.Zone, zone.At)
					result.findings = append(result.findings, diagnose.Finding{Object: ref, Text: text, Verdict: diagnose.Cause})
					say("waiting for " + ref.String())
				}
			}
			return result, nil
		})
		if err != nil {
			return err
		}
		for _, zone := range pkg.Spec.DNS {
			if err := b.restartOlderPods(ctx, b.service(zone)); err != nil {
				return err
			}
		}
		return b.update(ctx, name, true, say)
	})
}

// restartOlderPods replaces the pods that started before their Service was made, and waits for the new
// ones. A DNS server that answers with its own Service's address learns that address when it starts.
func (b *dnsBinder) restartOlderPods(ctx context.Context, service *corev1.Service) error {
	if service == nil {
		return nil
	}
	pods, err := b.Client.PodsOf(ctx, service)
	if err != nil {
		return err
	}
	restarted := false
	for _, pod := range pods {
		if !pod.CreationTimestamp.Before(&service.CreationTimestamp) || metav1.GetControllerOf(&pod) == nil {
			continue
		}
		if err := b.Client.DeletePod(ctx, &pod); err != nil {
			return err
		}
		restarted = true
	}
	if !restarted {
		return nil
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	return b.monitor.until(ctx, "Service "+service.Namespace+"/"+service.Name, func() (result status, _ error) {
		ready := 0
		for _, pod := range b.observer.Pods.All() {
			if pod.Namespace != service.Namespace || !selector.Matches(labels.Set(pod.Labels)) || pod.CreationTimestamp.Before(&service.CreationTimestamp) {
				continue
			}
			if finding, unready := diagnose.Pod(b.observer, pod); unready {
				result.findings = append(result.findings, finding)
			} else if kube.Ready(pod) {
				ready++
			}
		}
		if ready == 0 && len(result.findings) == 0 {
			return waitingFor("waiting for its pods to be replaced"), nil
		}
		return result, nil
	})
}
