# shellcheck shell=bash
# One Go module for Crossplane, its function and ACK, so that the libraries that they share
# are compiled once. Recipes build from it with: cd "$DIR/controllers" && go_build ...
crossplane=github.com/crossplane/crossplane/v2@v2.4.3
function=github.com/crossplane-contrib/function-patch-and-transform@v0.11.3

build() {
  rm -rf "$DIR/controllers" && mkdir "$DIR/controllers" && cd "$DIR/controllers" || return
  # Copies, since these two ask for a later patch of Go than they need.
  module_copy "$crossplane" . crossplane
  module_copy "$function" . function
  sed -i 's/^go 1\..*/go 1.26.0/' {crossplane,function}/go.mod
  cat >go.mod <<MOD
module testbed/controllers
go 1.26.0
require (
  ${crossplane/@/ }
  ${function/@/ }
  github.com/aws-controllers-k8s/s3-controller v1.16.0
  github.com/aws-controllers-k8s/iam-controller v1.9.1
  go.opentelemetry.io/otel/log v1.48.0
)
replace ${crossplane%@*} => ./crossplane
replace ${function%@*} => ./function
MOD
}
