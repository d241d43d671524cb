//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	vpcPackage = "aws-shared-vpc" // and its namespace
	vpcDomain  = "cnoe.localtest.me"
	// The provider configs of the two accounts.
	networkAccount  = "clusterproviderconfigs.aws.m.upbound.io/aws-network"
	workloadAccount = "clusterproviderconfigs.aws.m.upbound.io/aws-workload"
)

func TestAWSSharedVPC(t *testing.T) {
	need(t, "crossplane", "provider-aws", "provider-aws-network", "localstack", "aws-cli", "external-dns")
	c := packagesCluster(t)
	c.createSharedVPC(t)
	zone := c.field(t, vpcPackage, "sharednetwork/shared", ".status.hostedZone")

	t.Run("PlatformHosts", func(t *testing.T) {
		// No waiting: they are there when create ends.
		contains(t, c.records(t, zone), "argocd."+vpcDomain+". A 127.0.0.1", "gitea."+vpcDomain+". A 127.0.0.1")
	})
	t.Run("Tests", func(t *testing.T) {
		c.test(t, 0, "--only", vpcPackage).passes(t, "Job aws-shared-vpc/publishes-a-host")
	})
	t.Run("Accounts", func(t *testing.T) { c.testZoneIsTheNetworkAccounts(t, zone) })
	t.Run("Ingress", func(t *testing.T) { c.testIngressRecords(t, zone) })
	t.Run("TakenHosts", func(t *testing.T) { c.testTakenHosts(t, zone) })
	t.Run("Pods", c.testSharedVPCPods)
	t.Run("RealAWSResources", c.testNetworkForRealAWS)
	t.Run("FixedValues", c.testNetworkValuesAreFixed)
	t.Run("OwnZoneIsKept", func(t *testing.T) { c.testOwnZoneIsKept(t, zone) })
	t.Run("BroughtZone", c.testBroughtZone)
}

func vpcValues(values ...string) (args []string) {
	for _, value := range values {
		args = append(args, "--set", vpcPackage+"."+value)
	}
	return args
}

// createSharedVPC installs the package with no values.
func (c *cluster) createSharedVPC(t *testing.T) {
	t.Helper()
	args := []string{"--core-only", "-p", "custom-packages/" + vpcPackage}
	if !onTestbed() {
		c.create(t, args...)
		return
	}
	var log bytes.Buffer
	create := c.command(c.createArgs(args...)...)
	create.Stderr = &log
	if err := create.Start(); err != nil {
		t.Fatal(err)
	}
	var err error
	ended := make(chan struct{})
	go func() { err = create.Wait(); close(ended) }()
	t.Cleanup(func() { _ = create.Process.Kill(); <-ended })

	// Until the provider has done its work, the network is not healthy and create goes on waiting.
	for waiting := ""; !strings.Contains(waiting, "Progressing"); {
		select {
		case <-ended:
			t.Fatalf("create ended with %v before there was a network:\n%s", err, &log)
		case <-time.After(time.Second):
			waiting = c.onNode(t, "", "kubectl", "get", "-n", "argocd", "application/aws-shared-vpc-network",
				"-o", "jsonpath={.status.health.status}").stdout
		}
	}
	equal(t, "ExternalDNS exists before its zone", c.exists(t, vpcPackage, "deployment/external-dns"), false)
	c.actAsProvider(t, vpcPackage, networkKinds, 6, c.makeInEmulator)
	if <-ended; err != nil {
		t.Fatalf("create: %v\n%s", err, &log)
	}
}

// records lists a zone of the network account, a record a line.
func (c *cluster) records(t *testing.T, zone string) string {
	t.Helper()
	listed := c.aws(t, networkAccount, "aws route53 list-resource-record-sets --hosted-zone-id "+zone+
		" --query 'ResourceRecordSets[].[Name, Type, ResourceRecords[0].Value]' --output text").ok(t).stdout
	lines := strings.Split(strings.NewReplacer("\t", " ", `\052`, "*").Replace(strings.TrimSpace(listed)), "\n")
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (c *cluster) testZoneIsTheNetworkAccounts(t *testing.T, zone string) {
	const look = "aws sts get-caller-identity --query Account --output text\n" +
		"aws route53 list-hosted-zones --query 'HostedZones[].Id' --output text\n"
	own := c.aws(t, workloadAccount, look+"! aws route53 get-hosted-zone --id "+zone).ok(t)
	equal(t, "the workload account and its zones", strings.TrimSpace(own.stdout), "000000000000")
	contains(t, own.stderr, "NoSuchHostedZone")

	const config = "clusterproviderconfigs.aws.m.upbound.io/aws-hosted-zone"
	role := c.field(t, "default", config, ".spec.assumeRoleChain[0].roleARN")
	equal(t, "the role to assume", role, c.field(t, vpcPackage, "sharednetwork/shared", ".status.hostedZoneRole"))
	assumed := c.aws(t, config, "set -- $(aws sts assume-role --role-session-name test --role-arn "+role+
		" --query 'Credentials.[AccessKeyId, SecretAccessKey, SessionToken]' --output text)\n"+
		"export AWS_ACCESS_KEY_ID=$1 AWS_SECRET_ACCESS_KEY=$2 AWS_SESSION_TOKEN=$3\n"+look).ok(t)
	equal(t, "the role's account and its zones", assumed.stdout, "111111111111\n/hostedzone/"+zone+"\n")

	policy := c.aws(t, networkAccount, "aws iam get-role-policy --policy-name records --role-name "+filepath.Base(role)+
		" --query \"PolicyDocument.Statement[?Action=='route53:ChangeResourceRecordSets'].Resource\" --output text").ok(t)
	equal(t, "what the role may change", policy.stdout, "arn:aws:route53:::hostedzone/"+zone+"\n")
}

func (c *cluster) addRecord(t *testing.T, zone, name, kind, value string) {
	t.Helper()
	record := fmt.Sprintf(`{"Name": "%s.%s", "Type": %q, "TTL": 60, "ResourceRecords": [{"Value": %q}]}`,
		name, vpcDomain, kind, value)
	c.aws(t, networkAccount, "aws route53 change-resource-record-sets --hosted-zone-id "+zone+
		` --change-batch '{"Changes": [{"Action": "UPSERT", "ResourceRecordSet": `+record+`}]}'`).ok(t)
}

// applyShop makes the Ingress and the Service default/shop.
func (c *cluster) applyShop(t *testing.T, hosts ...string) {
	t.Helper()
	const path = "{path: /shop, pathType: Prefix, backend: {service: {name: shop, port: {number: 80}}}}"
	rules := ""
	for _, host := range hosts {
		rules += fmt.Sprintf("{host: %q, http: {paths: [%s]}},", host, path)
	}
	c.apply(t, service("shop", "{port: 80}")+"---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, "+
		"metadata: {name: shop}, spec: {ingressClassName: nginx, rules: ["+rules+"]}}")
}

func (c *cluster) testIngressRecords(t *testing.T, zone string) {
	c.addRecord(t, zone, "manual", "A", "10.0.0.8")
	c.addRecord(t, zone, "theirs", "A", "10.0.0.9")
	c.addRecord(t, zone, "_owner-a.theirs", "TXT", `"heritage=external-dns,external-dns/owner=another-cluster"`)
	before := c.records(t, zone)

	// The apex is the only host under path routing. The last two are taken, and the one before them is in no zone.
	c.applyShop(t, "shop."+vpcDomain, vpcDomain, "*.wild."+vpcDomain, "shop.example",
		"manual."+vpcDomain, "theirs."+vpcDomain)
	var during string
	eventually(t, "the Ingress has a record", func() bool {
		during = "\n" + c.records(t, zone)
		return strings.Contains(during, "\nshop."+vpcDomain+". A 127.0.0.1")
	})
	contains(t, during, "\n"+vpcDomain+". A 127.0.0.1", "\n*.wild."+vpcDomain+". A 127.0.0.1",
		"\n_owner-a."+vpcDomain+". TXT")
	contains(t, during, strings.Split(before, "\n")...)
	equal(t, "a host outside the zone is in it", strings.Contains(during, "shop.example"), false)

	c.kubectl(t, "delete", "-n", "default", "ingress/shop", "service/shop")
	eventually(t, "its record is gone", func() bool { return !strings.Contains(c.records(t, zone), "shop.") })
	equal(t, "the zone", c.records(t, zone), before)
}

// testTakenHosts uses hosts whose records are another cluster's, or were made by hand.
func (c *cluster) testTakenHosts(t *testing.T, zone string) {
	// The first has the very address that ours would have, so there is nothing that ExternalDNS would change.
	c.addRecord(t, zone, "twin", "A", "127.0.0.1")
	c.addRecord(t, zone, "_owner-a.twin", "TXT", `"heritage=external-dns,external-dns/owner=another-cluster"`)
	c.addRecord(t, zone, "alias", "CNAME", "elsewhere.example")
	c.applyShop(t, "twin."+vpcDomain, "alias."+vpcDomain, "free."+vpcDomain)
	awaitState := func(want string) {
		eventually(t, "the package is "+want, func() bool { return c.applicationState(t, "aws-shared-vpc-dns") == want })
	}
	awaitState("Synced Progressing")

	failure := c.try(t, c.createArgs("--timeout", "45s")...).exits(t, 1).failure()
	t.Log(failure)
	contains(t, failure, "another owner holds", "twin."+vpcDomain+" (owner another-cluster)", "alias."+vpcDomain)
	equal(t, "a host that is ours is named", strings.Contains(failure, "free."), false)
	contains(t, c.records(t, zone), "free."+vpcDomain+". A 127.0.0.1")

	c.kubectl(t, "delete", "-n", "default", "ingress/shop", "service/shop")
	awaitState("Synced Healthy")
}

// testSharedVPCPods offers each pod to the package's namespace, which admits only restricted ones.
func (c *cluster) testSharedVPCPods(t *testing.T) {
	admit := func(spec string) result {
		return c.onNode(t, `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "copy"}, "spec": `+spec+"}",
			"kubectl", "create", "-n", vpcPackage, "--dry-run=server", "-f", "-")
	}
	plain := admit(`{"containers": [{"name": "plain", "image": "` + busybox + `"}]}`)
	contains(t, plain.exits(t, 1).stderr, `violates PodSecurity "restricted`)

	type container struct {
		Name      string
		Resources struct{ Requests, Limits map[string]string }
		Env       []struct{ Name string }
	}
	pods := decode[struct {
		Items []struct{ Spec map[string]any }
	}](t,
		c.kubectl(t, "get", "pods", "-A", "-l", "app.kubernetes.io/part-of="+vpcPackage, "-o", "json")).Items
	equal(t, "the number of pods, of three providers and ExternalDNS", len(pods), 4)
	for _, pod := range pods {
		pod.Spec["serviceAccountName"], pod.Spec["serviceAccount"] = "default", "default"
		spec, err := json.Marshal(pod.Spec)
		if err != nil {
			t.Fatal(err)
		}
		admit(string(spec)).ok(t)
		all := decode[struct{ InitContainers, Containers []container }](t, string(spec))
		for _, one := range append(all.InitContainers, all.Containers...) {
			bounds := len(one.Resources.Requests) + len(one.Resources.Limits)
			equal(t, "the number of requests and limits of "+one.Name, bounds, 4)
			if one.Name == "package-runtime" {
				contains(t, fmt.Sprint(one.Env), "{AWS_ENDPOINT_URL_STS}", "{AWS_EC2_METADATA_DISABLED}")
			}
		}
	}
}

// testNetworkForRealAWS composes the network of real AWS, which has the share as well, for the API server to check.
// It names a provider config that does not exist, so no provider calls anything.
func (c *cluster) testNetworkForRealAWS(t *testing.T) {
	dir := t.TempDir()
	render := []string{"render", "--core-only", "--manifests", "--output-dir", dir, "-p", "builtin:" + vpcPackage}
	values := vpcValues("localstack=false", "target=10.1.2.3",
		"networkAccount=011111111111", "workloadAccount=022222222222")
	c.try(t, append(render, values...)...).ok(t)
	c.installRAMProvider(t, filepath.Join(dir, "aws-shared-vpc-providers.yaml"))
	rendered, err := os.ReadFile(filepath.Join(dir, "aws-shared-vpc-network.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(rendered), "name: aws-network")
	manifests := strings.NewReplacer("shared-network", "real-network", "aws-network", "absent").Replace(string(rendered))
	c.apply(t, manifests)
	t.Cleanup(func() {
		c.kubectl(t, "delete", "-n", "default", "sharednetwork/shared", "composition/real-network",
			"--cascade=foreground", "--timeout=2m")
	})

	describe := func(_ *testing.T, resource managedResource) (id, arn string) {
		return resource.Kind, "arn:" + resource.Kind + ":" + resource.Spec.ForProvider.CidrBlock
	}
	c.actAsProvider(t, "default", networkKinds+","+shareKinds, 10, describe)
	const members = "range .items[*]}{.spec.forProvider.resourceShareArn}=" +
		"{.spec.forProvider.principal}{.spec.forProvider.resourceArn} {end"
	shared := strings.Fields(c.field(t, "default", associationKinds, members))
	slices.Sort(shared)
	equal(t, "what the share holds", strings.Join(shared, " "), "arn:ResourceShare:=022222222222 "+
		"arn:ResourceShare:=arn:Subnet:10.0.0.0/20 arn:ResourceShare:=arn:Subnet:10.0.16.0/20")
}

// installRAMProvider takes from a rendered file the provider that only a network on real AWS needs.
func (c *cluster) installRAMProvider(t *testing.T, file string) {
	t.Helper()
	const provider = "providers.pkg.crossplane.io/provider-aws-ram"
	equal(t, "the provider for RAM exists on LocalStack", c.exists(t, "default", provider), false)
	rendered, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for document := range strings.SplitSeq(string(rendered), "\n---\n") {
		if strings.Contains(document, "name: provider-aws-ram") {
			c.apply(t, document)
		}
	}
	t.Cleanup(func() { c.kubectl(t, "delete", provider) })
	c.kubectl(t, "wait", "--for=condition=Healthy", "--timeout=4m", provider)
	eventually(t, "its kinds are served", func() bool { return c.onNode(t, "", "kubectl", "get", shareKinds).code == 0 })
}

func (c *cluster) testNetworkValuesAreFixed(t *testing.T) {
	fixed := c.field(t, vpcPackage, "sharednetwork/shared", ".spec.fixed")
	contains(t, fixed, "us-east-1", "10.0.0.0/16")
	refused := c.onNode(t, "", "kubectl", "patch", "-n", vpcPackage, "sharednetwork/shared", "--type=merge",
		"-p", fmt.Sprintf(`{"spec": {"fixed": %q}}`, strings.Replace(fixed, "us-east-1", "eu-west-1", 1))).exits(t, 1)
	contains(t, refused.stderr, "cannot change once the network is made")
}

func (c *cluster) testOwnZoneIsKept(t *testing.T, zone string) {
	role := c.field(t, vpcPackage, "sharednetwork/shared", ".status.hostedZoneRole")
	args := append(vpcValues("hostedZone="+zone, "hostedZoneRole="+role), "--grace-period", "15s")
	failure := c.try(t, c.createArgs(args...)...).exits(t, 1).failure()
	t.Log(failure)
	contains(t, failure, "hostedZone is the zone of this network")
	equal(t, "the Zone, and when it was deleted", c.field(t, vpcPackage, "zones.route53.aws.m.upbound.io",
		".items[*].status.atProvider.id}{.items[*].metadata.deletionTimestamp"), zone)
}

func (c *cluster) testBroughtZone(t *testing.T) {
	made := strings.Fields(c.aws(t, networkAccount, `
vpc=$(aws ec2 create-vpc --cidr-block 10.9.0.0/16 --query Vpc.VpcId --output text)
aws route53 create-hosted-zone --name localtest.me --caller-reference "$vpc" --vpc "VPCRegion=us-east-1,VPCId=$vpc" \
  --hosted-zone-config PrivateZone=true,Comment=test --query HostedZone.Id --output text
aws iam create-role --role-name "$vpc" --query Role.Arn --output text --assume-role-policy-document \
  '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole",
    "Principal": {"AWS": "arn:aws:iam::000000000000:root"}}]}'`).ok(t).stdout)
	zone, role := filepath.Base(made[0]), made[1]
	c.addRecord(t, zone, "manual", "A", "10.0.0.8")

	// This host is in the zone, but is not the platform's.
	c.applyShop(t, "other.localtest.me")
	t.Cleanup(func() { c.kubectl(t, "delete", "-n", "default", "ingress/shop", "service/shop") })
	c.kubectl(t, "wait", "-n", "default", "--for=jsonpath={.status.loadBalancer.ingress[0].hostname}",
		"--timeout=1m", "ingress/shop")

	const balancer = "idp-1234567890.us-east-1.elb.amazonaws.com"
	c.create(t, vpcValues("hostedZone="+zone, "hostedZoneRole="+role, "target="+balancer)...)
	records := c.records(t, zone)
	contains(t, records, "argocd."+vpcDomain+". CNAME "+balancer, "manual."+vpcDomain+". A 10.0.0.8")
	equal(t, "a host outside the platform's has a record", strings.Contains(records, "other."), false)
	inPackage := func(t *testing.T, kinds string) string {
		return c.kubectl(t, "get", "-n", vpcPackage, "-o", "name", kinds)
	}
	equal(t, "what Crossplane manages", inPackage(t, "sharednetworks,"+networkKinds), "")

	t.Run("WithoutTheRole", func(t *testing.T) {
		args := append(vpcValues("hostedZoneRole="), "--timeout", "90s")
		failure := c.try(t, c.createArgs(args...)...).exits(t, 1).failure()
		t.Log(failure)
		contains(t, failure, "ExternalDNS finds no such private zone")
	})
	t.Run("Removal", func(t *testing.T) {
		c.idp(t, "package", "remove", vpcPackage)
		equal(t, "what is left of the package", inPackage(t, "deployments,secrets"), "")
		equal(t, "its provider config exists", c.exists(t, "default", networkAccount), false)
		equal(t, "its provider exists", c.exists(t, "default", "providers.pkg.crossplane.io/provider-aws-ec2"), false)
		listed := c.aws(t, currentConfig, "AWS_ACCESS_KEY_ID=111111111111 AWS_SECRET_ACCESS_KEY=test "+
			"aws route53 list-resource-record-sets --hosted-zone-id "+zone).ok(t)
		contains(t, listed.stdout, "manual."+vpcDomain)
	})
}
