# shellcheck shell=bash
# One Go module for Argo Workflows and External Secrets, so that the Kubernetes libraries that
# they share are compiled once. Recipes build from it with: cd "$DIR/operators" && go_build ...
workflows=github.com/argoproj/argo-workflows/v4@v4.0.5
secrets=github.com/external-secrets/external-secrets@v0.16.2

# keep_imports FILE PATTERN drops the blank imports whose last element does not match.
keep_imports() { sed -Ei "/^\s+_ \"/{/\/($2)\"/!d}" "$1"; }

build() {
  rm -rf "$DIR/operators" && mkdir "$DIR/operators" && cd "$DIR/operators" || return
  module_copy "$workflows" . workflows
  module_copy "$secrets" . secrets
  # The module embeds a web interface that it does not hold.
  mkdir -p workflows/ui/dist/app
  echo '<!doctype html><base href="/"><title>Argo Workflows</title>' >workflows/ui/dist/app/index.html
  # The executor's signal handling for Linux can be missing from the module. That for macOS is plain POSIX.
  local signal=workflows/workflow/executor/osspecific/signal
  [ -f ${signal}_linux.go ] || cp ${signal}_darwin.go ${signal}_linux.go
  # The clouds' SDKs would take most of the time.
  keep_imports secrets/pkg/provider/register/register.go 'kubernetes|fake'
  keep_imports secrets/pkg/generator/register/register.go 'password|uuid|fake'
  cat >go.mod <<MOD
module testbed/operators
go 1.26.0
require (
  ${workflows/@/ }
  ${secrets/@/ }
  k8s.io/apiextensions-apiserver v0.33.1
  sigs.k8s.io/controller-runtime v0.21.0
)
replace ${workflows%@*} => ./workflows
replace ${secrets%@*} => ./secrets
MOD
}
