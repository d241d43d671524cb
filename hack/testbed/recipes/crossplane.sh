# shellcheck shell=bash
requires ca controllers
version=2.4.3
ref=xpkg.crossplane.io/crossplane/crossplane:v$version
chart=https://charts.crossplane.io/stable/crossplane:$version
stands_in image "$ref" "$version"
stands_in chart "$chart" "$version"

build() {
  local source=$DIR/controllers/crossplane
  (cd "$DIR/controllers" && go_build "$WORK/root/bin/crossplane" github.com/crossplane/crossplane/v2/cmd/crossplane \
    "-X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=v$version")
  cp -r "$source"/cluster/{crds,webhookconfigurations} root/
  bare_root root
  image "$ref" "" root --entrypoint /bin/crossplane --user 65532
  chart "$chart" "$source/cluster/charts/crossplane" "$version"
}
