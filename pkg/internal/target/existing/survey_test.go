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
	others     []runtime.Object
}

// dnsServer returns a ConfigMap with a Corefile, and a pod that reads it.
func dnsServer(name, image, corefile string) (*corev1.ConfigMap, corev1.PodSpec) {
	config := &corev1.ConfigMap{Data: map[string]string{"Corefile": corefile}}
	config.Namespace, config.Name = "kube-system", name
	volume := corev1.Volume{}
	volume.ConfigMap = &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
	return config, corev1.PodSpec{
		Containers: []corev1.Container{{Name: name, Image: image}},
		Volumes:    []corev1.Volume{volume},
	}
}

func kubeadm() *world {
	w := &world{deployment: &appsv1.Deployment{}, class: &storagev1.StorageClass{}}
	w.config, w.deployment.Spec.Template.Spec = dnsServer("coredns", "coredns", ".:53 {\n kubernetes cluster.local\n}\n")
	w.deployment.ObjectMeta = w.config.ObjectMeta
	w.class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}
	return w
}

// nodeLocalCache adds a NodeLocal DNSCache that sends the root zone to an upstream.
func nodeLocalCache(upstream string) func(*world) {
	return func(w *world) {
		config, pod := dnsServer("node-local-dns", "registry.k8s.io/dns/k8s-dns-node-cache:1.26.4",
			"cluster.local:53 {\n cache {\n }\n forward . __PILLAR__CLUSTER__DNS__ {\n }\n}\n"+
				".:53 {\n cache 30\n forward . "+upstream+"\n}\n")
		set := &appsv1.DaemonSet{ObjectMeta: config.ObjectMeta}
		set.Spec.Template.Spec = pod
		w.others = append(w.others, config, set)
	}
}

func TestSurvey(t *testing.T) {
	corefile := func(text string) func(*world) { return func(w *world) { w.config.Data["Corefile"] = text } }
	addOn := func(w *world) { w.config.Labels = map[string]string{"addonmanager.kubernetes.io/mode": "Reconcile"} }
	eks := func(w *world) { w.config.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "eks"}} }
	for name, test := range map[string]struct {
		change     func(*world)
		dns, fatal bool
		problem    string
	}{
		"kubeadm":  {change: func(*world) {}, dns: true},
		"kube-dns": {change: func(w *world) { w.deployment.Name = "kube-dns" }, problem: "no Deployment and ConfigMap"},
		"managed":  {change: addOn, problem: "would undo"},
		"EKS":      {change: eks, dns: true, problem: "EKS manages"},
		"bypassed": {change: nodeLocalCache("__PILLAR__UPSTREAM__SERVERS__"), dns: true, problem: "NodeLocal DNSCache"},
		"cached":   {change: nodeLocalCache("__PILLAR__CLUSTER__DNS__"), dns: true},
		"no root":  {change: corefile("cluster.local:53 {\n}\n"), problem: "root zone"},
		"no class": {change: func(w *world) { w.class.Annotations = nil }, dns: true, problem: "no default StorageClass"},
		"domain":   {change: corefile(". {\n kubernetes a.local\n}\n"), dns: true, fatal: true, problem: "is a.local"},
	} {
		t.Run(name, func(t *testing.T) {
			w := kubeadm()
			test.change(w)
			ranges := &networkingv1.ServiceCIDR{}
			ranges.Spec.CIDRs = []string{"fd00::/108", "10.43.0.0/16"}
			client := fake.NewClientset(append(w.others, w.deployment, w.config, w.class, ranges)...)
			found, problems, err := Survey(t.Context(), client)
			if err != nil || found.DNS != test.dns || found.IngressNode || found.ServiceRange != "10.43.0.0/16,fd00::/108" {
				t.Errorf("got %+v, %v", found, err)
			}
			if len(problems) != min(1, len(test.problem)) || !strings.Contains(problems.Error(), test.problem) ||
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
		return true, nil, errors.New("failed to allocate IP 192.0.2.1: " +
			"the provided IP (192.0.2.1) is not in the valid range. The range of valid IPs is 172.20.0.0/16")
	})
	if got, err := serviceRange(t.Context(), client); got != "172.20.0.0/16" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestALabelledNodeIsUsedUnlessAnotherControllerHasItsPorts(t *testing.T) {
	for namespace, want := range map[string]bool{"ingress-nginx": true, "traefik": false} {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "edge", Labels: map[string]string{"ingress-ready": "true"}}}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "controller"}}
		pod.Spec.NodeName, pod.Spec.Containers = "edge", []corev1.Container{{Ports: []corev1.ContainerPort{{HostPort: 443}}}}
		client := fake.NewClientset(node, pod)
		if got, err := hasIngressNode(t.Context(), client); got != want || err != nil {
			t.Errorf("with the port held in %s: got %v, %v", namespace, got, err)
		}
	}
}
