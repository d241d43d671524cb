# shellcheck shell=bash
# Crossplane's AWS providers, as packages with their real CRDs and a runtime that does nothing,
# and the real patch-and-transform function.
requires ca controllers node
family=xpkg.crossplane.io/crossplane-contrib/provider-family-aws:v2.6.0
s3=xpkg.crossplane.io/crossplane-contrib/provider-aws-s3:v2.6.0
function=xpkg.crossplane.io/crossplane-contrib/function-patch-and-transform:v0.11.2
stands_in package "$family" CRDs-only
stands_in package "$s3" CRDs-only
stands_in package "$function" 0.11.3
crds=${TESTBED_CRDS:+$(realpath -m "$TESTBED_CRDS")}
reads "$crds"/{,s3.}aws.*upbound.io_*.yaml

build() {
  [ -f "$crds/s3.aws.m.upbound.io_buckets.yaml" ] ||
    die "set TESTBED_CRDS to the directory package/crds of crossplane-contrib/provider-upjet-aws v2.6.0"
  install -D "$DIR/bin/pause" provider/usr/local/bin/provider
  xpkg "$family" provider "$FILES/family.yaml" "$crds"/aws.*upbound.io_*.yaml -- --entrypoint provider --user 65532
  xpkg "$s3" provider "$FILES/s3.yaml" "$crds"/s3.aws.*upbound.io_*.yaml -- --entrypoint provider --user 65532

  (cd "$DIR/controllers" && go_build "$WORK/root/function" github.com/crossplane-contrib/function-patch-and-transform)
  bare_root root
  xpkg "$function" root "$DIR"/controllers/function/package/{crossplane.yaml,input/*.yaml} -- \
    --entrypoint /function --user nonroot:nonroot
}
