// Package testplatform is a cluster with no nodes, for tests that run idpbuilder against it.
//
// The API server, etcd, Kubernetes's controllers and Gitea are the real programs. What would run in containers is
// scripted: the kubelet, a volume provisioner, the ingress and Argo CD.
package testplatform

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Context is the one context of a platform's kubeconfig.
const Context = "test"

// patience bounds each wait. Only a test that fails uses it up.
const patience = 3 * time.Minute

// Platform is a running cluster on which nothing is installed yet.
type Platform struct {
	// Kubeconfig is a file that leads to the API server through the Proxy.
	Kubeconfig string
	// Client and Dynamic reach the API server directly.
	Client  kubernetes.Interface
	Dynamic dynamic.Interface
	Proxy   *Proxy
	ArgoCD  *ArgoCD
	Gitea   *Gitea
}

// Start runs a platform on loopback until the test ends. It skips the test if a program is missing.
func Start(t *testing.T) *Platform {
	t.Helper()
	programs := map[string]string{}
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "gitea", "git"} {
		path, err := exec.LookPath(name)
		if err != nil {
			t.Skipf("%s is not on the PATH: run `make test`, which installs it", name)
		}
		programs[name] = path
	}
	p := &Platform{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), Gitea: startGitea(t, programs["gitea"])}
	config := startControlPlane(t, programs)
	p.Client, p.Dynamic = kubernetes.NewForConfigOrDie(config), dynamic.NewForConfigOrDie(config)
	p.Proxy = startProxy(t, config, map[string]backend{
		"gitea":         p.Gitea.backend(p.Client),
		"ingress-nginx": startIngress(t, p.Client),
	})
	must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{Context: {Server: p.Proxy.url}},
		Contexts: map[string]*clientcmdapi.Context{Context: {Cluster: Context}},
	}, p.Kubeconfig))
	startNode(t, p.Client)
	p.ArgoCD = startArgoCD(t, p.Dynamic, p.Gitea)
	p.Apply(t, fmt.Sprintf(addOns, Corefile))
	return p
}

// Corefile is the configuration that the cluster's own CoreDNS comes with.
const Corefile = ".:53 {\n    kubernetes cluster.local\n}\n"

// addOns are what a distribution brings, and idpbuilder looks for.
const addOns = `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: ` + provisioner + `
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data: {Corefile: %q}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      containers: [{name: coredns, image: coredns}]
      volumes: [{name: config, configMap: {name: coredns}}]
`

func startControlPlane(t *testing.T, programs map[string]string) *rest.Config {
	t.Helper()
	server := &envtest.APIServer{Path: programs["kube-apiserver"]}
	// Or else it would look for an address on the machine's network, of which there may be none.
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	plane := &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: server, Etcd: &envtest.Etcd{Path: programs["etcd"]}},
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}
	config, err := plane.Start()
	must(t, err)
	t.Cleanup(func() { must(t, plane.Stop()) })

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(kubeconfig, plane.KubeConfig, 0o600))
	controllers := []string{
		"garbagecollector", "namespace", "deployment", "replicaset", "statefulset", "job",
		"persistentvolume-binder", "pvc-protection", "pv-protection",
	}
	background(t, exec.Command(programs["kube-controller-manager"], "--kubeconfig="+kubeconfig,
		"--controllers="+strings.Join(controllers, ","), "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=1000", "--kube-api-burst=1000", "--pvclaimbinder-sync-period=1s",
		"--flex-volume-plugin-dir="+t.TempDir()))
	return config
}

// background runs a program until the test ends, and fails the test if it has exited before.
func background(t *testing.T, command *exec.Cmd) {
	t.Helper()
	var output strings.Builder
	command.Stdout, command.Stderr, command.WaitDelay = &output, &output, time.Second
	must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill() // fails only if it has exited, which its state shows
		if err := command.Wait(); command.ProcessState.Exited() {
			t.Errorf("%s ended early: %v\n%s", command.Path, err, &output)
		} else if t.Failed() {
			t.Logf("%s last said:\n%s", command.Path, output.String()[max(0, output.Len()-4000):])
		}
	})
}

// Eventually fails the test unless a condition comes to hold.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
