# shellcheck shell=bash
requires ca
version=0.8.1
ref=registry.k8s.io/metrics-server/metrics-server:v$version
chart=https://kubernetes-sigs.github.io/metrics-server/metrics-server:3.13.1
stands_in image "$ref" "$version"
stands_in chart "$chart" 3.13.0 # the chart is released after the module

build() {
  go_program root/metrics-server sigs.k8s.io/metrics-server/cmd/metrics-server "v$version" \
    "-X k8s.io/client-go/pkg/version.gitVersion=v$version"
  bare_root root
  image "$ref" "" root --entrypoint /metrics-server --user 65534
  module_copy "sigs.k8s.io/metrics-server@v$version" charts/metrics-server chart
  chart "$chart" chart "$version"
}
