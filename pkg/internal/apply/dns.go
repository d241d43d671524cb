package apply

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
	"github.com/idpbuilder/idpbuilder/pkg/internal/environment"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan"
	"github.com/idpbuilder/idpbuilder/pkg/internal/plan/core"
	"github.com/idpbuilder/idpbuilder/pkg/internal/target/existing"
	"github.com/idpbuilder/idpbuilder/pkg/internal/wait"
)

const (
	dnsNamespace   = "kube-system"
	hostsDNSConfig = "coredns-conf-default"
	userDNSConfig  = "coredns-conf-custom"
	zonesDNSConfig = "coredns-conf-packages"
)

// DNS brings CoreDNS up to date with the packages, one of which may have written the user's own rules.
func DNS(ctx context.Context, env *environment.Environment, monitor *wait.Monitor, p *plan.Plan) error {
	workloads, err := coreDNS(ctx, env, p)
	if err != nil {
		return err
	}
	rollouts := &wait.Rollouts{Cluster: env.Cluster, Workloads: workloads}
	return monitor.Until(ctx, core.DNS, nil, func() (wait.Status, error) { return rollouts.Status(), nil })
}

// coreDNS writes CoreDNS's configuration, with the zones whose Services exist. A change replaces
// the pods, since a mounted ConfigMap can take over a minute to reach them.
func coreDNS(ctx context.Context, env *environment.Environment, p *plan.Plan) ([]*unstructured.Unstructured, error) {
	host := p.Platform.Existing
	if host.On && !host.DNS {
		return nil, nil
	}
	configMaps := env.Client.CoreV1().ConfigMaps(dnsNamespace)
	users, err := configMaps.Get(ctx, userDNSConfig, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		users = &corev1.ConfigMap{Data: map[string]string{"custom.conf": ""}}
		users.Name = userDNSConfig
		users, err = configMaps.Create(ctx, users, metav1.CreateOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("ConfigMap %s/%s: %w", dnsNamespace, userDNSConfig, err)
	}
	zones := stubDomains(env.Cluster, p)
	objects := append(objectsOf(p, core.DNS),
		kube.Object("v1", "ConfigMap", dnsNamespace, zonesDNSConfig, kube.Fields{"data": zones}))
	checksum := fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, zones, users.Data)))
	if host.On {
		return extendDNS(ctx, env.Client, objects, checksum)
	}
	for _, object := range objects {
		if object.GetKind() == "Deployment" && object.GetName() == "coredns" {
			err = rollAt(object, checksum, env.Cluster.Deployments.Get(dnsNamespace, "coredns"))
		} else if object.GetKind() == "ConfigMap" && object.GetName() == "coredns" {
			err = reclaimCorefile(ctx, env.Client, object)
		}
		if err != nil {
			return nil, err
		}
	}
	return env.Client.ApplyAll(ctx, objects)
}

// reclaimCorefile replaces a Corefile that an Application has written, and the pods too. They have
// loaded that one, and load another only if it told them to.
func reclaimCorefile(ctx context.Context, client *kube.Client, planned *unstructured.Unstructured) error {
	live, err := client.CoreV1().ConfigMaps(dnsNamespace).Get(ctx, planned.GetName(), metav1.GetOptions{})
	if err != nil && !kube.Gone(err) {
		return fmt.Errorf("reading %s: %w", kube.RefOf(planned), err)
	}
	ours, _, _ := unstructured.NestedString(planned.Object, "data", "Corefile")
	if err != nil || live.Annotations[argocd.TrackingAnnotation] == "" || live.Data["Corefile"] == ours {
		return nil
	}
	if _, err := client.Apply(ctx, planned); err != nil {
		return err
	}
	restart := kube.Annotations(kube.Fields{"kubectl.kubernetes.io/restartedAt": time.Now().Format(time.RFC3339Nano)})
	deployment := kube.Ref{Group: "apps", Kind: "Deployment", Namespace: dnsNamespace, Name: "coredns"}
	_, err = client.Patch(ctx, deployment, kube.Fields{"spec": kube.Fields{"template": restart}})
	return err
}

// rollAt has CoreDNS's pods replaced whenever the checksum changes. The live Deployment may be nil.
func rollAt(deployment *unstructured.Unstructured, checksum string, live *appsv1.Deployment) error {
	strategy, _, _ := unstructured.NestedString(deployment.Object, "spec", "strategy", "type")
	// Pods that serve nothing need not outlast their successors' start. On a new cluster, kubeadm's then never run.
	if live != nil && live.Status.AvailableReplicas == 0 && strategy == "RollingUpdate" {
		err := unstructured.SetNestedField(deployment.Object, "100%", "spec", "strategy", "rollingUpdate", "maxUnavailable")
		if err != nil {
			return err
		}
	}
	return unstructured.SetNestedField(deployment.Object, checksum,
		"spec", "template", "metadata", "annotations", "idpbuilder.dev/zones")
}

// extendDNS is the last step for a CoreDNS whose own configuration must stay.
func extendDNS(
	ctx context.Context, client *kube.Client, objects []*unstructured.Unstructured, checksum string,
) ([]*unstructured.Unstructured, error) {
	for _, object := range objects {
		checksum = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, checksum, object.Object["data"])))
	}
	if _, err := client.ApplyAll(ctx, objects); err != nil {
		return nil, err
	}
	files := existing.DNSFiles{Rules: []string{hostsDNSConfig, userDNSConfig}, Zones: zonesDNSConfig, Checksum: checksum}
	deployment, err := existing.ExtendDNS(ctx, client, files)
	return []*unstructured.Unstructured{deployment}, err
}
