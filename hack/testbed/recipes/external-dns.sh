# shellcheck shell=bash
# ExternalDNS, with only its provider for Route 53.
requires ca
module=sigs.k8s.io/external-dns
version=0.21.0
ref=registry.k8s.io/external-dns/external-dns:v$version
stands_in image "$ref" "$version"

build() {
  module_copy "$module@v$version" . source
  # The other clouds' SDKs would take most of the time.
  sed -Ei -e '/external-dns\/provider\//{/\/aws"/!d}' -e '/externaldns\.Provider\w+:/{/ProviderAWS:/!d}' \
    source/provider/factory/provider.go
  (cd source && go_build "$WORK/root/ko-app/external-dns" . "-X $module/pkg/apis/externaldns.Version=v$version")
  bare_root root
  image "$ref" "" root --entrypoint /ko-app/external-dns --user 0
}
