# shellcheck shell=bash
# Crossplane's AWS providers for a shared network, as packages with the real CRDs of the kinds
# that we use and a runtime that does nothing.
requires node
services=(ec2 iam ram route53)
crds=${TESTBED_CRDS:+$(realpath -m "$TESTBED_CRDS")}
metadata=$HERE/recipes/provider-aws/s3.yaml
files=("$crds"/ec2.aws.m.upbound.io_{vpcs,subnets}.yaml "$crds"/iam.aws.m.upbound.io_{roles,rolepolicies}.yaml
  "$crds"/ram.aws.m.upbound.io_{resourceshares,resourceassociations,principalassociations}.yaml
  "$crds"/route53.aws.m.upbound.io_zones.yaml)
reads "$metadata" "${files[@]}"

package_of() { echo "xpkg.crossplane.io/crossplane-contrib/provider-aws-$1:v2.6.0"; }

for service in "${services[@]}"; do stands_in package "$(package_of "$service")" CRDs-only; done

build() {
  cp "${files[@]}" . || die "set TESTBED_CRDS to the directory package/crds of crossplane-contrib/provider-upjet-aws v2.6.0"
  install -D "$DIR/bin/pause" provider/usr/local/bin/provider
  for service in "${services[@]}"; do
    sed "s/provider-aws-s3/provider-aws-$service/" "$metadata" >metadata.yaml
    xpkg "$(package_of "$service")" provider metadata.yaml "$service".*.yaml -- --entrypoint provider --user 65532
  done
}
