package existing

import (
	"errors"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
)

type world struct {
	deployment *appsv1.Deployment
	config     *corev1.ConfigMap
	class      *storagev1.StorageClass
}

func kubeadm() world {
	name := metav1.ObjectMeta{Namespace: "kube-system", Name: "coredns"}
	w := world{&appsv1.Deployment{ObjectMeta: name}, &corev1.ConfigMap{ObjectMeta: name, Data: map[string]string{"Corefile": ".:53 {\n kubernetes cluster.local\n}\n"}},
		&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}}}}
	w.deployment.Spec.Template.Spec = corev1.PodSpec{Containers: []corev1.Container{{Name: "coredns"}},
		Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "coredns"}}}}}}
	return w
}

func TestSurvey(t *testing.T) {
	for name, test := range map[string]struct {
		change     func(world)
		dns, fatal bool
		problem    string
	}{
		"kubeadm":  {change: func(world) {}, dns: true},
		"kube-dns": {change: func(w world) { w.deployment.Name = "kube-dns" }, problem: "no Deployment and ConfigMap called coredns"},
		"managed":  {change: func(w world) { w.config.Labels = map[string]string{"addonmanager.kubernetes.io/mode": "Reconcile"} }, problem: "would undo"},
		"no root":  {change: func(w world) { w.config.Data["Corefile"] = "cluster.local:53 {\n}\n" }, problem: "root zone"},
		"no class": {change: func(w world) { w.class.Annotations = nil }, dns: true, problem: "no default StorageClass"},
		"domain":   {change: func(w world) { w.config.Data["Corefile"] = ". {\n kubernetes corp.local\n}\n" }, dns: true, fatal: true, problem: "domain is corp.local"},
	} {
		t.Run(name, func(t *testing.T) {
			w := kubeadm()
			test.change(w)
			ranges := &networkingv1.ServiceCIDR{Spec: networkingv1.ServiceCIDRSpec{CIDRs: []string{"fd00::/108", "10.43.0.0/16"}}}
			found, problems, err := Survey(t.Context(), fake.NewClientset(w.deployment, w.config, w.class, ranges))
			if err != nil || found.DNS != test.dns || found.IngressNode || found.ServiceRange != "10.43.0.0/16,fd00::/108" {
				t.Errorf("got %+v, %v", found, err)
			}
			if test.problem == "" && len(problems) > 0 || test.problem != "" && (len(problems) != 1 || !strings.Contains(problems[0].Message, test.problem)) ||
				(problems.Err() != nil) != test.fatal {
				t.Errorf("got the problems %v", problems)
			}
		})
	}
}

func TestTheServiceRangeOfAnOlderClusterComesFromADryRun(t *testing.T) {
	client := fake.NewClientset()
	client.PrependReactor("list", "servicecidrs", func(action clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewNotFound(action.GetResource().GroupResource(), "")
	})
	client.PrependReactor("create", "services", func(action clienttesting.Action) (bool, runtime.Object, error) {
		if len(action.(clienttesting.CreateActionImpl).CreateOptions.DryRun) == 0 {
			t.Error("the Service would be made")
		}
		return true, nil, errors.New("failed to allocate IP 192.0.2.1: the provided IP (192.0.2.1) is not in the valid range. The range of valid IPs is 172.20.0.0/16")
	})
	if got, err := serviceRange(t.Context(), client); got != "172.20.0.0/16" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestALabelledNodeIsUsedUnlessAnotherControllerHasItsPorts(t *testing.T) {
	for namespace, want := range map[string]bool{"ingress-nginx": true, "traefik": false} {
		client := fake.NewClientset(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "edge", Labels: map[string]string{"ingress-ready": "true"}}},
			&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "controller"},
				Spec: corev1.PodSpec{NodeName: "edge", Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{HostPort: 443}}}}}})
		if got, err := hasIngressNode(t.Context(), client); got != want || err != nil {
			t.Errorf("with the port held in %s: got %v, %v", namespace, got, err)
		}
	}
}
