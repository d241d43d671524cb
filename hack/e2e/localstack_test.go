//go:build e2e

package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

const (
	awsCLI         = "public.ecr.aws/aws-cli/aws-cli:2.34.24"
	localStackZone = "localhost.localstack.cloud"
	managedBuckets = "buckets.s3.aws.m.upbound.io"
	// The two APIs' provider configs for LocalStack.
	currentConfig = "clusterproviderconfigs.aws.m.upbound.io/localstack"
	olderConfig   = "providerconfigs.aws.upbound.io/localstack"
)

func TestAWS(t *testing.T) {
	need(t, "crossplane", "provider-aws", "localstack", "ack-s3", "aws-cli")
	c := newCluster(t, "e2e-aws", "20443")
	c.create(t, "--without", "argo-workflows,backstage,external-secrets,metrics-server,sso")
	before := c.sharedConfiguration(t)
	installed := c.create(t, "--package-dir", "custom-packages/localstack")

	t.Run("Zone", c.testLocalStackZone)
	t.Run("ZoneWithPublicDNS", c.testLocalStackZoneWithPublicDNS)
	t.Run("FirstSync", c.testConfigsSyncAtOnce)
	t.Run("SDK", c.testSDK)
	t.Run("Composition", c.testBucketComposition)
	t.Run("Tests", c.testAWSTests)
	t.Run("Builtin", func(t *testing.T) { c.testBuiltinIsThePath(t, installed) })
	t.Run("RemadeService", c.testRemadeService)
	t.Run("ACK", c.testACK)
	t.Run("Removal", func(t *testing.T) { c.testLocalStackRemoval(t, before) })
	t.Run("BrokenProvider", c.testBrokenProvider)
}

func (c *cluster) testBrokenProvider(t *testing.T) {
	dir := newPackage(t, "absent", `-- manifests/a.yaml --
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: absent}
spec: {package: xpkg.crossplane.io/crossplane-contrib/provider-aws-s3:v0.0.0-absent}
`)
	failure := c.try(t, c.createArgs("-p", dir, "--grace-period", "5s", "--timeout", "2m")...).exits(t, 1).failure()
	t.Log(failure)
	contains(t, failure, "Provider absent", "Installed is False", "cannot unpack package")
	equal(t, "whether the run lasted until its timeout", strings.Contains(failure, "--timeout"), false)
}

// sharedConfiguration is the Corefile, what packages add to it, and argocd-cm.
func (c *cluster) sharedConfiguration(t *testing.T) string {
	t.Helper()
	return c.field(t, "kube-system", "configmap/coredns", ".data") + "\n" +
		c.field(t, "kube-system", "configmap/coredns-conf-packages", ".data") + "\n" +
		c.field(t, "argocd", "configmap/argocd-cm", ".data")
}

func (c *cluster) localStackAddress(t *testing.T) string {
	t.Helper()
	return c.field(t, "localstack", "service/localstack", ".spec.clusterIP")
}

// aws runs a script beside the AWS CLI, with the endpoint and credentials of a provider config.
func (c *cluster) aws(t *testing.T, config, script string) result {
	t.Helper()
	spec := func(path string) string { return c.field(t, "default", config, ".spec."+path) }
	credentials, err := base64.StdEncoding.DecodeString(c.field(t, spec("credentials.secretRef.namespace"),
		"secret/"+spec("credentials.secretRef.name"), ".data."+spec("credentials.secretRef.key")))
	if err != nil {
		t.Fatal(err)
	}
	return c.inPod(t, awsCLI, fmt.Sprintf(`cat >/tmp/credentials <<'END'
%s
END
export AWS_SHARED_CREDENTIALS_FILE=/tmp/credentials AWS_CONFIG_FILE=$(mktemp) AWS_EC2_METADATA_DISABLED=true
export AWS_REGION=us-east-1 AWS_ENDPOINT_URL=%q
%s`, credentials, spec("endpoint.url.static"), script))
}

func (c *cluster) hasBucket(t *testing.T, name string) bool {
	t.Helper()
	return strings.Contains(c.aws(t, currentConfig, "aws s3 ls").ok(t).stdout, " "+name+"\n")
}

func (c *cluster) testLocalStackZone(t *testing.T) {
	address := c.localStackAddress(t)
	contains(t, c.field(t, "kube-system", "configmap/coredns-conf-packages", ".data"), "forward . "+address+":53")
	for _, name := range []string{localStackZone, "s3." + localStackZone, "my-bucket.s3." + localStackZone} {
		equal(t, name+" resolves to the Service's "+address, c.resolves(t, name, address), true)
		// A question that circles between the two servers ends in SERVFAIL, or gets no reply.
		for _, kind := range []string{"aaaa", "txt"} {
			reply := c.inPod(t, busybox, "nslookup -retry=1 -timeout=3 -type="+kind+" "+name+". 2>&1")
			if reply.code != 0 || strings.Contains(reply.stdout, name) {
				t.Fatalf("the %s question for %s got no empty answer:\n%s", kind, name, reply.stdout)
			}
		}
	}
}

// testLocalStackZoneWithPublicDNS starts LocalStack where the name resolves by which it decides to run a DNS server.
func (c *cluster) testLocalStackZoneWithPublicDNS(t *testing.T) {
	if !onTestbed() {
		t.Skip("with a real network the name resolves, so the test Zone is this test")
	}
	c.apply(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns-conf-custom, namespace: kube-system},
  data: {custom.conf: "hosts {\n 192.0.2.30 localstack.cloud\n fallthrough\n}\n"}}`)
	c.create(t)
	c.kubectl(t, "delete", "pods", "-n", "localstack", "--all")
	c.kubectl(t, "rollout", "status", "-n", "localstack", "deployment/localstack", "--timeout=3m")
	address := c.localStackAddress(t)
	eventually(t, "the Service leads to the new pod", func() bool { return c.resolves(t, localStackZone, address) })
	c.testLocalStackZone(t)
}

// testConfigsSyncAtOnce shows that the provider configs were not applied before their CRDs.
func (c *cluster) testConfigsSyncAtOnce(t *testing.T) {
	for _, app := range []string{"provider-aws-config", "localstack-config"} {
		equal(t, app+"'s phase and retries", c.field(t, "argocd", "application/"+app,
			".status.operationState.phase}/{.status.operationState.retryCount"), "Succeeded/")
		equal(t, app+"'s failed syncs", c.kubectl(t, "get", "events", "-n", "argocd", "-o", "name",
			"--field-selector", "type=Warning,involvedObject.name="+app), "")
	}
}

func (c *cluster) testSDK(t *testing.T) {
	for i, config := range []string{currentConfig, olderConfig} {
		for style, url := range map[string]string{
			"path":    "http://s3." + localStackZone + ":4566/%s/greeting",
			"virtual": "http://%s.s3." + localStackZone + ":4566/greeting",
		} {
			bucket := fmt.Sprintf("sdk-%s-%d", style, i)
			got := c.aws(t, config, strings.NewReplacer("STYLE", style, "BUCKET", bucket).Replace(`
printf '[default]\ns3 =\n  addressing_style = STYLE\n' >"$AWS_CONFIG_FILE"
aws s3 mb s3://BUCKET >&2
echo hello from BUCKET | aws s3 cp - s3://BUCKET/greeting
aws --debug s3 cp s3://BUCKET/greeting -`)).ok(t)
			equal(t, "the object read in "+style+" style with "+config, got.stdout, "hello from "+bucket+"\n")
			request := "method=GET, url=" + fmt.Sprintf(url, bucket)
			equal(t, "the SDK logged "+request, strings.Contains(got.stderr, request), true)
		}
	}
}

// composedBucket waits for a namespace's managed bucket, and returns its name in S3, region and provider config.
func (c *cluster) composedBucket(t *testing.T, namespace string) (bucket string) {
	t.Helper()
	const summary = `range .items[*]}{.metadata.annotations.crossplane\.io/external-name} {.spec.forProvider.region} ` +
		"{.spec.providerConfigRef.kind}/{.spec.providerConfigRef.name}{end"
	eventually(t, "Crossplane composes a bucket", func() bool {
		bucket = c.field(t, namespace, managedBuckets, summary)
		return bucket != ""
	})
	return bucket
}

func (c *cluster) testBucketComposition(t *testing.T) {
	const composite = "buckets.platform.idpbuilder.dev/composed"
	const bucket = `
apiVersion: platform.idpbuilder.dev/v1alpha1
kind: Bucket
metadata: {name: composed, namespace: default}
spec: {providerConfig: %s}`
	refused := c.onNode(t, fmt.Sprintf(bucket, "elsewhere"), "kubectl", "apply", "-f", "-").exits(t, 1)
	contains(t, refused.stderr, `supported values: "default", "localstack"`)

	c.apply(t, fmt.Sprintf(bucket, "localstack"))
	t.Cleanup(func() { c.kubectl(t, "delete", "-n", "default", composite, "--cascade=foreground", "--timeout=3m") })
	equal(t, "the managed resource", c.composedBucket(t, "default"), "composed us-east-1 ClusterProviderConfig/localstack")

	t.Run("Reconciled", func(t *testing.T) {
		if onTestbed() {
			t.Skip("NOT PROVEN: the testbed has the AWS provider's CRDs, but not its program")
		}
		c.kubectl(t, "wait", "-n", "default", "--for=condition=Ready", "--timeout=4m", composite)
		equal(t, "LocalStack has the bucket", c.hasBucket(t, "composed"), true)
		equal(t, "the ARN", c.field(t, "default", composite, ".status.arn"), "arn:aws:s3:::composed")
	})
}

func (c *cluster) testBuiltinIsThePath(t *testing.T, byPath outcome) {
	state := func() string {
		return c.sharedConfiguration(t) + c.field(t, "argocd", "applications", ".items[*].spec") +
			c.field(t, "localstack", "pods", ".items[*].metadata.uid")
	}
	before := state()
	builtin := c.create(t, "-p", "builtin:localstack")
	equal(t, "the configuration, Applications and pod", state(), before)
	equal(t, "the number of Applications", len(builtin.Applications), len(byPath.Applications))
	for _, app := range byPath.Applications {
		equal(t, app.Name+"'s revision", builtin.app(t, app.Name).Revision, app.Revision)
	}
}

func (c *cluster) testRemadeService(t *testing.T) {
	old := c.localStackAddress(t)
	// Argo CD makes it anew. If it gets the same address by chance, it is deleted again.
	eventually(t, "the Service has another address", func() bool {
		address := c.kubectl(t, "get", "-n", "localstack", "service/localstack", "--ignore-not-found",
			"-o", "jsonpath={.spec.clusterIP}")
		if address == old {
			c.kubectl(t, "delete", "-n", "localstack", "service/localstack")
		}
		return address != old && address != ""
	})

	c.create(t)
	c.testLocalStackZone(t)
	c.aws(t, currentConfig, "aws s3 mb s3://after-repair").ok(t)
}

func (c *cluster) testACK(t *testing.T) {
	c.create(t, "-p", "examples/ack-s3")
	// No waiting: the example's health check makes create wait for the bucket.
	equal(t, "the Bucket is synced", c.field(t, "default", "buckets.s3.services.k8s.aws/ack-example",
		`.status.conditions[?(@.type=="ACK.ResourceSynced")].status`), "True")
	equal(t, "LocalStack has the bucket", c.hasBucket(t, "ack-example"), true)

	c.test(t, 0, "--only", "ack-s3").passes(t, "Job default/has-its-bucket")

	refused := c.try(t, "package", "remove", "localstack", "--name", c.name).exits(t, 2)
	contains(t, refused.failure(), "ack-s3 requires it")
	c.idp(t, "package", "remove", "ack-s3")
	equal(t, "LocalStack has the bucket after the example's removal", c.hasBucket(t, "ack-example"), false)
}

func (c *cluster) testLocalStackRemoval(t *testing.T, before string) {
	address := c.localStackAddress(t)
	contains(t, c.sharedConfiguration(t), localStackZone, address)
	// Named in its own right, provider-aws stays.
	c.create(t, "-p", "builtin:provider-aws")
	c.idp(t, "package", "remove", "localstack")

	equal(t, "the Corefile and argocd-cm", c.sharedConfiguration(t), before)
	equal(t, "the zone resolves to the Service", c.resolves(t, "my-bucket.s3."+localStackZone, address), false)
	for _, object := range []string{
		"deployment/localstack", "service/localstack", "secret/localstack-credentials", currentConfig, olderConfig,
	} {
		equal(t, object+" exists", c.exists(t, "localstack", object), false)
	}
	for _, app := range []string{"localstack", "localstack-config"} {
		equal(t, "the Application "+app+" exists", c.exists(t, "argocd", "application/"+app), false)
	}
	equal(t, "the provider configs that a Bucket may name", c.field(t, "default", "xrd/buckets.platform.idpbuilder.dev",
		".spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.providerConfig.enum"), `["default"]`)
}
