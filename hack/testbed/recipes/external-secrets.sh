# shellcheck shell=bash
# External Secrets, with only the providers that need no cloud, and its chart.
requires ca operators
version=0.16.2
tag=2.9.0
ref=ghcr.io/external-secrets/external-secrets:v$tag
chart=https://charts.external-secrets.io/external-secrets:$tag
stands_in image "$ref" "$version"
stands_in chart "$chart" "$version"

build() {
  local source=$DIR/operators/secrets
  (cd "$DIR/operators" && go_build "$WORK/root/bin/external-secrets" github.com/external-secrets/external-secrets)
  bare_root root
  image "$ref" "" root --entrypoint /bin/external-secrets --user 65534
  # The release adds the CRDs, and a subchart that is off by default.
  cp -r "$source/deploy/charts/external-secrets" chart
  install -D -m 644 "$source/deploy/crds/bundle.yaml" chart/crds/bundle.yaml
  rm -f chart/Chart.lock
  sed -i '/^dependencies:/,$d' chart/Chart.yaml
  sed -i 's#oci.external-secrets.io/#ghcr.io/#' chart/values.yaml
  chart "$chart" chart "v$tag"
}
