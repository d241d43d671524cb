package differential

import (
	"context"
	"os/exec"
	"path"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const patience = 3 * time.Minute

// server is a real API server, with no controllers.
type server struct {
	client  *kubernetes.Clientset
	mapper  meta.RESTMapper
	version string
}

func startServer(t *testing.T, crds []object) *server {
	t.Helper()
	programs := map[string]string{}
	for _, name := range []string{"etcd", "kube-apiserver"} {
		var err error
		if programs[name], err = exec.LookPath(name); err != nil {
			t.Skipf("%s is not on the PATH: run `make test`, which installs it", name)
		}
	}
	process := &envtest.APIServer{Path: programs["kube-apiserver"]}
	process.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		// These judge an object by the others in the cluster.
		Set("disable-admission-plugins", "LimitRanger,ResourceQuota,PersistentVolumeClaimResize")
	plane := &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: process, Etcd: &envtest.Etcd{Path: programs["etcd"]}},
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}
	config, err := plane.Start()
	must(t, err)
	t.Cleanup(func() { must(t, plane.Stop()) })
	config.WarningHandler, config.QPS = rest.NoWarnings{}, -1

	s := &server{client: kubernetes.NewForConfigOrDie(config)}
	info, err := s.client.ServerVersion()
	must(t, err)
	s.version = "v1." + strings.TrimSuffix(info.Minor, "+") + ".0"
	s.discover(t)
	account := object{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": object{"name": "default"}}
	must(t, s.create(t.Context(), account, false).err)
	for _, crd := range crds {
		must(t, s.create(t.Context(), crd, false).err)
	}
	for _, crd := range crds {
		group, _, _ := unstructured.NestedString(crd, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd, "spec", "names", "kind")
		must(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, patience, true,
			func(context.Context) (bool, error) {
				s.discover(t)
				_, err := s.mapper.RESTMapping(schema.GroupKind{Group: group, Kind: kind})
				return err == nil, nil
			}))
	}
	return s
}

func (s *server) discover(t *testing.T) {
	t.Helper()
	groups, err := restmapper.GetAPIGroupResources(s.client)
	must(t, err)
	s.mapper = restmapper.NewDiscoveryRESTMapper(groups)
}

// answer is what the server says to a request.
type answer struct {
	err           error
	unknownFields int
	body          []byte
}

func (s *server) create(ctx context.Context, o object, dryRun bool) answer {
	return s.send(ctx, s.client.RESTClient().Post().Body([]byte(jsonOf(o))), o, dryRun)
}

// send sends a request to an object's collection, or to something below it.
func (s *server) send(ctx context.Context, request *rest.Request, o object, dryRun bool, below ...string) answer {
	gvk := (&unstructured.Unstructured{Object: o}).GroupVersionKind()
	mapping, err := s.mapper.RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return answer{err: err}
	}
	url := path.Join("/apis", gvk.Group, gvk.Version)
	if gvk.Group == "" {
		url = "/api/" + gvk.Version
	}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		url += "/namespaces/default"
	}
	if dryRun {
		request = request.Param("dryRun", "All")
	}
	result := request.AbsPath(url, mapping.Resource.Resource, path.Join(below...)).Timeout(patience).Do(ctx)
	a := answer{err: result.Error()}
	a.body, _ = result.Raw() // Error has the same error, with the server's message.
	for _, warning := range result.Warnings() {
		if strings.HasPrefix(warning.Text, "unknown field") {
			a.unknownFields++
		}
	}
	return a
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
