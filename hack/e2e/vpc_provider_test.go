//go:build e2e

package e2e

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"
)

// The kinds that a SharedNetwork is composed of. It has a share only on real AWS.
const (
	networkKinds = "vpcs.ec2.aws.m.upbound.io,subnets.ec2.aws.m.upbound.io,zones.route53.aws.m.upbound.io," +
		"roles.iam.aws.m.upbound.io,rolepolicies.iam.aws.m.upbound.io"
	associationKinds = "principalassociations.ram.aws.m.upbound.io,resourceassociations.ram.aws.m.upbound.io"
	shareKinds       = "resourceshares.ram.aws.m.upbound.io," + associationKinds
)

// readyStatus takes an ID, an ARN and the time.
const readyStatus = `{"status": {"atProvider": {"id": %q, "arn": %q}, "conditions": [
  {"type": "Ready", "status": "True", "reason": "Available", "lastTransitionTime": %q},
  {"type": "Synced", "status": "True", "reason": "ReconcileSuccess", "lastTransitionTime": %[3]q}]}}`

// managedResource has the fields of all the kinds that a SharedNetwork is composed of.
type managedResource struct {
	APIVersion, Kind string
	Metadata         struct {
		Name        string
		Annotations map[string]string
	}
	Spec struct {
		ProviderConfigRef struct{ Name string }
		ForProvider       struct {
			Name, Region, CidrBlock, VpcID, AvailabilityZone string
			AssumeRolePolicy, Role, Policy                   string

			Vpc  []struct{ VpcID, VpcRegion string }
			Tags map[string]string
		}
	}
	Status struct{ AtProvider struct{ ID string } }
}

// actAsProvider reports each managed resource that Crossplane composes as ready, with the ID and ARN
// that provide gives it, until there are so many.
func (c *cluster) actAsProvider(
	t *testing.T, namespace, kinds string, count int, provide func(*testing.T, managedResource) (id, arn string),
) {
	t.Helper()
	for done := 0; done < count; {
		var resources []managedResource
		eventually(t, fmt.Sprintf("Crossplane composes more than %d of %d resources", done, count), func() bool {
			listed := c.kubectl(t, "get", "-n", namespace, kinds, "-o", "json")
			resources = decode[struct{ Items []managedResource }](t, listed).Items
			return len(resources) > done
		})
		for _, resource := range resources {
			if resource.Status.AtProvider.ID != "" {
				continue
			}
			id, arn := provide(t, resource)
			c.kubectl(t, "patch", "-n", namespace, resource.Kind+"."+path.Dir(resource.APIVersion), resource.Metadata.Name,
				"--subresource=status", "--type=merge", "-p", fmt.Sprintf(readyStatus, id, arn, time.Now().Format(time.RFC3339)))
		}
		done = len(resources)
	}
}

// makeInEmulator makes what a managed resource describes, with its own provider config.
func (c *cluster) makeInEmulator(t *testing.T, resource managedResource) (id, arn string) {
	t.Helper()
	spec, name := resource.Spec.ForProvider, resource.Metadata.Annotations["crossplane.io/external-name"]
	var script string
	switch resource.Kind {
	case "VPC":
		script = fmt.Sprintf("aws ec2 create-vpc --region %s --cidr-block %s --query Vpc.VpcId", spec.Region, spec.CidrBlock)
	case "Subnet":
		script = fmt.Sprintf("aws ec2 create-subnet --region %s --vpc-id %s --cidr-block %s --availability-zone %s "+
			"--query 'Subnet.[SubnetId, SubnetArn]'",
			spec.Region, spec.VpcID, spec.CidrBlock, spec.AvailabilityZone)
	case "Zone":
		script = fmt.Sprintf("zone=$(aws route53 create-hosted-zone --name %s --caller-reference %s "+
			"--vpc VPCRegion=%s,VPCId=%s --hosted-zone-config PrivateZone=true,Comment=test --query HostedZone.Id)\n"+
			"zone=${zone##*/}\necho $zone\n",
			spec.Name, resource.Metadata.Name, spec.Vpc[0].VpcRegion, spec.Vpc[0].VpcID)
		for key, value := range spec.Tags {
			script += fmt.Sprintf("aws route53 change-tags-for-resource --resource-type hostedzone "+
				"--resource-id $zone --add-tags Key=%s,Value=%s\n", key, value)
		}
	case "Role":
		script = fmt.Sprintf("aws iam create-role --role-name %s --assume-role-policy-document '%s' "+
			"--query 'Role.[RoleName, Arn]'", name, spec.AssumeRolePolicy)
	case "RolePolicy":
		script = fmt.Sprintf("aws iam put-role-policy --role-name %s --policy-name %s --policy-document '%s'\n"+
			"echo %[1]s:%[2]s", spec.Role, name, spec.Policy)
	default:
		t.Fatalf("a %s was composed for LocalStack", resource.Kind)
	}
	config := "clusterproviderconfigs.aws.m.upbound.io/" + resource.Spec.ProviderConfigRef.Name
	made := c.aws(t, config, "export AWS_DEFAULT_OUTPUT=text\n"+script).ok(t)
	id, arn, _ = strings.Cut(strings.TrimSpace(made.stdout), "\t")
	return id, arn
}
