package existing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/argocd"
	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

const (
	// coreDNS names its Deployment, its container and its ConfigMap.
	coreDNS = "coredns"
	// dnsManager owns our fields of the Deployment, so that exactly those can be taken back.
	dnsManager = kube.FieldManager + "-dns"
)

// clusterDNS is the cluster's CoreDNS. Either part is nil if it does not exist.
type clusterDNS struct {
	deployment *appsv1.Deployment
	config     *corev1.ConfigMap
}

func readCoreDNS(ctx context.Context, client kubernetes.Interface) (dns clusterDNS, err error) {
	dns.deployment, err = client.AppsV1().Deployments(metav1.NamespaceSystem).Get(ctx, coreDNS, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		dns.deployment = nil
	} else if err != nil {
		return dns, fmt.Errorf("reading Deployment kube-system/coredns: %w", err)
	}
	dns.config, err = client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, coreDNS, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		dns.config = nil
	} else if err != nil {
		return dns, fmt.Errorf("reading ConfigMap kube-system/coredns: %w", err)
	}
	return dns, nil
}

func (d clusterDNS) domains() []string {
	if d.config == nil {
		return nil
	}
	return clusterDomains(d.config.Data["Corefile"])
}

// obstacle says why CoreDNS cannot be extended, or is empty.
func (d clusterDNS) obstacle() string {
	if d.deployment == nil || d.config == nil {
		return "kube-system has no Deployment and ConfigMap called coredns"
	}
	for _, object := range []metav1.Object{d.deployment, d.config} {
		labels, annotations := object.GetLabels(), object.GetAnnotations()
		if labels["addonmanager.kubernetes.io/mode"] == "Reconcile" || labels["objectset.rio.cattle.io/hash"] != "" ||
			labels["kustomize.toolkit.fluxcd.io/name"] != "" || annotations["meta.helm.sh/release-name"] != "" {
			return "an add-on manager or a Helm release would undo the change"
		}
	}
	pod := d.deployment.Spec.Template.Spec
	if !slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == coreDNS }) ||
		!slices.Contains(mountedConfigMaps(pod), coreDNS) {
		return "its Deployment has no container called coredns that reads that ConfigMap"
	}
	if _, ok := withImports(d.config.Data["Corefile"]); !ok {
		return "its Corefile has no server block for the root zone"
	}
	return ""
}

func mountedConfigMaps(pod corev1.PodSpec) (names []string) {
	for _, volume := range pod.Volumes {
		if volume.ConfigMap != nil {
			names = append(names, volume.ConfigMap.Name)
		}
	}
	return names
}

// managedBy reports whether a field manager has fields of an object.
func managedBy(object metav1.Object, manager string) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager
	})
}

// DNSFiles names the ConfigMaps in kube-system that CoreDNS is to read.
type DNSFiles struct {
	// Rules have *.conf keys, and Zones has *.server keys.
	Rules []string
	Zones string
	// Checksum is of their content. A change replaces the pods.
	Checksum string
}

// ExtendDNS has CoreDNS read the files, beside its own configuration. It returns the Deployment as stored.
func ExtendDNS(ctx context.Context, client *kube.Client, files DNSFiles) (*unstructured.Unstructured, error) {
	extend := func(text string) string {
		text, _ = withImports(text) // Survey has made sure of a root block
		return text
	}
	if err := editCorefile(ctx, client, extend); err != nil {
		return nil, err
	}
	// Each is optional, so that the cluster's DNS never depends on the platform.
	var rules []any
	for _, name := range files.Rules {
		rules = append(rules, kube.Fields{"configMap": kube.Fields{"name": name, "optional": true}})
	}
	template := kube.Fields{
		"metadata": kube.Fields{"annotations": kube.Fields{"idpbuilder.dev/zones": files.Checksum}},
		"spec": kube.Fields{
			"containers": []any{kube.Fields{"name": coreDNS, "volumeMounts": []any{
				kube.Fields{"name": "idpbuilder-rules", "mountPath": rulesDir, "readOnly": true},
				kube.Fields{"name": "idpbuilder-zones", "mountPath": zonesDir, "readOnly": true},
			}}},
			"volumes": []any{
				kube.Fields{"name": "idpbuilder-rules", "projected": kube.Fields{"sources": rules}},
				kube.Fields{"name": "idpbuilder-zones", "configMap": kube.Fields{"name": files.Zones, "optional": true}},
			},
		},
	}
	kept := func() kube.Fields { return kube.Annotations(kube.Fields{argocd.OptionsAnnotation: argocd.NeverDelete}) }
	if err := applyConfigMap(ctx, client, kept()); err != nil {
		return nil, err
	}
	deployment := kept()
	deployment["spec"] = kube.Fields{"template": template}
	return applyDeployment(ctx, client, deployment)
}

// RestoreDNS undoes ExtendDNS. It returns the Deployment as stored, or nil if that had nothing of ours.
func RestoreDNS(ctx context.Context, client *kube.Client) (*unstructured.Unstructured, error) {
	dns, err := readCoreDNS(ctx, client)
	if err == nil && dns.config != nil {
		err = cmp.Or(editCorefile(ctx, client, withoutImports), applyConfigMap(ctx, client, kube.Fields{}))
	}
	if err != nil || dns.deployment == nil || !managedBy(dns.deployment, dnsManager) {
		return nil, err
	}
	return applyDeployment(ctx, client, kube.Fields{})
}

func applyConfigMap(ctx context.Context, client *kube.Client, body kube.Fields) error {
	_, err := client.ApplyAs(ctx, dnsManager, kube.Object("v1", "ConfigMap", metav1.NamespaceSystem, coreDNS, body))
	return err
}

func applyDeployment(ctx context.Context, client *kube.Client, body kube.Fields) (*unstructured.Unstructured, error) {
	return client.ApplyAs(ctx, dnsManager, kube.Object("apps/v1", "Deployment", metav1.NamespaceSystem, coreDNS, body))
}

func editCorefile(ctx context.Context, client kubernetes.Interface, edit func(string) string) error {
	configMaps := client.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		config, err := configMaps.Get(ctx, coreDNS, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if edited := edit(config.Data["Corefile"]); edited != config.Data["Corefile"] {
			config.Data["Corefile"] = edited
			_, err = configMaps.Update(ctx, config, metav1.UpdateOptions{FieldManager: dnsManager})
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("editing ConfigMap kube-system/coredns: %w", err)
	}
	return nil
}
