# shellcheck shell=bash
# Metacontroller's chart, with its real CRDs and none of its templates.
requires ca
version=4.17.2
chart=oci://ghcr.io/metacontroller/metacontroller-helm:$version
stands_in chart "$chart" CRDs-only
crds=${TESTBED_CRDS:+$(realpath -m "$TESTBED_CRDS")}/metacontroller.yaml
reads "$crds"

build() {
  [ -f "$crds" ] ||
    die "set TESTBED_CRDS to a directory that has manifests/production/metacontroller-crds-v1.yaml of Metacontroller v$version as metacontroller.yaml"
  install -D -m 644 -t chart/crds "$crds"
  printf '%s\n' 'apiVersion: v2' 'name: metacontroller-helm' "version: $version" >chart/Chart.yaml
  echo '{}' >chart/values.yaml
  chart "$chart" chart "v$version"
}
