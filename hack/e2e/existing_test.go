//go:build e2e

package e2e

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kind "sigs.k8s.io/kind/pkg/cluster"
)

// TestClustersExisting installs the platform on a cluster that plain kind made, and takes it off again.
func TestClustersExisting(t *testing.T) {
	c := newCluster(t, "e2e-existing", "18643")
	config := &v1alpha4.Cluster{Networking: v1alpha4.Networking{ServiceSubnet: "10.77.0.0/16"}, Nodes: []v1alpha4.Node{{
		Image:             "kindest/node:v1.34.3",
		ExtraPortMappings: []v1alpha4.PortMapping{{ListenAddress: "127.0.0.1", HostPort: 18643, ContainerPort: 443}},
	}}}
	if err := kind.NewProvider().Create(c.name,
		kind.CreateWithV1Alpha4Config(config), kind.CreateWithWaitForReady(3*time.Minute),
		kind.CreateWithKubeconfigPath(strings.TrimPrefix(c.env[0], "KUBECONFIG="))); err != nil {
		t.Fatal(err)
	}
	context := "kind-" + c.name
	// With no container engine on its PATH, it has only the kubeconfig to go by.
	remote := &cluster{env: append(c.env[:2:2], "PATH="+t.TempDir(), "KIND_EXPERIMENTAL_PROVIDER=")}
	idp := func(args ...string) result { return remote.try(t, append(args, "--kube-context", context)...) }
	create := func(args ...string) result {
		return idp(append([]string{"create", "--port", c.port, "--timeout", "10m"}, args...)...)
	}

	c.kubectl(t, "patch", "-n", "kube-system", "configmap/coredns", "--patch", `{"data": {"Corefile": `+strconv.Quote(
		c.field(t, "kube-system", "configmap/coredns", ".data.Corefile")+
			"\ntheirs.test:53 {\n    hosts {\n        192.0.2.7 www.theirs.test\n    }\n}\n")+`}}`)
	c.apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shared}}\n---\n"+
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: shared}}\n---\n"+
		"{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: theirs}, "+
		"spec: {controller: example.com/theirs}}\n---\n"+
		"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: classless, namespace: shared}, "+
		"spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}")
	everything := func() string {
		return c.kubectl(t, "get", "-A", "-o", "name",
			"namespaces,crds,clusterroles,clusterrolebindings,ingressclasses,"+
				"configmaps,secrets,services,deployments,pvc") + "\n" +
			c.field(t, "kube-system", "configmap/coredns", ".data") + c.field(t, "kube-system", "deployment/coredns", ".spec")
	}
	before := everything()

	t.Run("NeverImplied", func(t *testing.T) {
		contains(t, c.try(t, c.createArgs()...).exits(t, 2).failure(), "did not make it")
		c.try(t, "status", "--name", c.name).exits(t, 1)
	})
	t.Run("Refusals", func(t *testing.T) {
		argoCRD := strings.NewReplacer("widget", "application", "Widget", "Application").
			Replace(strings.Replace(widgetCRD("argoproj.io"), "v1,", "v1alpha1,", 1))
		ingressClass := "{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: web}, " +
			"spec: {controller: k8s.io/ingress-nginx}}"
		clusterRole := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: ingress-nginx}}"
		crossplane := strings.Replace(deployment("theirs", "image: example.com/crossplane:v1", ""),
			"spec:\n", "spec:\n  replicas: 0\n", 1)
		backstage := "{apiVersion: v1, kind: Namespace, metadata: {name: backstage}}\n---\n" +
			strings.NewReplacer("spec:\n", "spec:\n  replicas: 0\n", "name: theirs", "name: theirs, namespace: backstage").
				Replace(deployment("theirs", "image: example.com/portal:v1", ""))
		for object, message := range map[string]string{
			argoCRD:      "an Argo CD that idpbuilder did not install",
			ingressClass: "an ingress that idpbuilder did not install (IngressClass web)",
			clusterRole:  "ClusterRole ingress-nginx, which idpbuilder did not make",
			crossplane:   "add --without crossplane",
			backstage:    "add --without backstage",
		} {
			c.apply(t, object)
			contains(t, create().exits(t, 2).failure(), message, "Nothing was changed")
			c.onNode(t, object, "kubectl", "delete", "-f", "-").ok(t)
		}
		contains(t, create("--core-only", "-p", c.zonePackage(t, "theirs", "192.0.2.8")).exits(t, 2).failure(),
			"which the cluster's own Corefile has")
		contains(t, create("--workers", "1").exits(t, 2).failure(), "did not make that cluster's nodes")
		contains(t, create("--recreate").exits(t, 2).failure(), "cannot make that cluster anew")
		contains(t, idp("status").exits(t, 1).failure(), "has no platform")
		contains(t, idp("delete").ok(t).stderr, "has no platform")
		equal(t, "the cluster after all that", everything(), before)
	})

	zone := c.zonePackage(t, "red", "192.0.2.10")
	shared := newPackage(t, "shared",
		"-- manifests/namespace.yaml --\n{apiVersion: v1, kind: Namespace, metadata: {name: shared}}\n"+
			"-- manifests/ours.yaml --\n"+configMap("ours", "1"))
	done := create("--core-only", "-p", "examples/hello", "-p", zone, "-p", shared).ok(t)
	t.Log(done.stderr)
	contains(t, done.stdout,
		"port-forward service/ingress-nginx-controller "+c.port, "get secrets --kube-context "+context)
	equal(t, "a warning", strings.Contains(done.stderr, "does not answer"), false)
	contains(t, c.field(t, "idpbuilder", "configmap/record", `.data.record\.json`), `"serviceRange": "10.77.0.0/16"`)
	equal(t, "the types of Service",
		strings.Trim(c.kubectl(t, "get", "services", "-A", "-o", "jsonpath={.items[*].spec.type}"), "ClusterIP "), "")
	contains(t, c.inPod(t, curlImage, "curl -fsS --cacert /ca/ca.crt "+c.url("hello")).ok(t).stdout,
		"Hello from idpbuilder")
	equal(t, "a package's zone", c.resolves(t, "www.red.test", "192.0.2.10"), true)
	equal(t, "the cluster's own zone", c.resolves(t, "www.theirs.test", "192.0.2.7"), true)
	equal(t, "the address of another's Ingress",
		c.field(t, "shared", "ingress/classless", ".status.loadBalancer.ingress"), "")
	contains(t, idp("status", "-o", "json").ok(t).stdout, `"cluster": "`+context+`"`, `"healthy": true`)
	contains(t, idp("get", "secrets").ok(t).stdout, "giteaAdmin")

	t.Run("Unchanged", func(t *testing.T) {
		generations := func() string {
			return c.kubectl(t, "get", "deployments", "-A", "-o", "jsonpath={.items[*].metadata.generation}")
		}
		was := generations()
		create().ok(t)
		equal(t, "the Deployments' generations", generations(), was)
	})
	t.Run("IngressNode", func(t *testing.T) {
		c.kubectl(t, "label", "nodes", "--all", "ingress-ready=true")
		equal(t, "advice to forward a port", strings.Contains(create().ok(t).stdout, "port-forward"), false)
		contains(t, fetch(c.web(t), "GET", c.url("hello"), "").ok(t), "Hello from idpbuilder")
	})

	t.Run("AdoptedNamespace", func(t *testing.T) {
		create("-p", write(t, shared, "-- manifests/namespace.yaml --\n"+configMap("other", "1"))).ok(t)
		equal(t, "its deletion", c.field(t, "default", "namespace/shared", ".metadata.deletionTimestamp"), "")
		create("-p", write(t, shared,
			"-- manifests/namespace.yaml --\n{apiVersion: v1, kind: Namespace, metadata: {name: shared}}\n")).ok(t)
	})

	// An Application that the record does not list loses its Argo CD, and keeps its resources.
	unlisted := strings.Replace(c.field(t, "argocd", "application/shared", ".spec"),
		`"namespace":"shared"`, `"namespace":"unlisted"`, 1)
	c.apply(t, "{apiVersion: argoproj.io/v1alpha1, kind: Application, "+
		"metadata: {name: unlisted, namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}, "+
		"spec: "+
		strings.Replace(unlisted, `"path":"."`, `"path":".","directory":{"include":"ours.yaml"}`, 1)+"}")
	eventually(t, "the unlisted Application has synced", func() bool { return c.exists(t, "unlisted", "configmap/ours") })

	killed := remote.start(t, "delete", "--kube-context", context)
	killed.await(t, "the resources of Application argocd/unlisted stay")
	killed.signal(t, os.Kill)
	t.Log(idp("delete").ok(t).stderr)
	equal(t, "the unlisted Application's object", c.exists(t, "unlisted", "configmap/ours"), true)
	// Argo CD does not track the namespaces that it makes, so they stay, empty.
	equal(t, "what is left of the packages",
		c.kubectl(t, "get", "-n", "hello", "deployments,services,ingresses", "-o", "name"), "")
	c.kubectl(t, "delete", "namespaces", "unlisted", "hello", "red", "--ignore-not-found")
	equal(t, "the cluster after delete", everything(), before)
	equal(t, "the cluster's own zone after delete", c.resolves(t, "www.theirs.test", "192.0.2.7"), true)

	// With Argo CD broken, --force leaves a package whole, also after a plain delete has begun.
	data := newPackage(t, "data", "-- manifests/all.yaml --\n"+
		deployment("db", shell("sleep 86400"), "volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]")+
		"---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, "+
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}\n")
	create("--core-only", "-p", data).ok(t)
	c.kubectl(t, "delete", "-n", "argocd", "statefulset/argocd-application-controller", "--cascade=foreground")
	killed = remote.start(t, "delete", "--kube-context", context)
	eventually(t, "the Application is being deleted", func() bool {
		return c.field(t, "argocd", "application/data", ".metadata.deletionTimestamp") != ""
	})
	killed.signal(t, os.Kill)
	contains(t, idp("delete", "--force").ok(t).stderr, "the resources of Application argocd/data stay")
	equal(t, "the deletion of its volume", c.field(t, "data", "pvc/data", ".metadata.deletionTimestamp"), "")
	equal(t, "the namespace of Argo CD", c.exists(t, "default", "namespace/argocd"), false)
}
