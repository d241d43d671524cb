# shellcheck shell=bash
# Argo Workflows' controller, executor and server. The Go module lacks the server's pages, which conda-forge's build has.
requires debian operators
module=github.com/argoproj/argo-workflows/v4
tag=v4.0.8
for name in workflow-controller argoexec; do stands_in image "quay.io/argoproj/$name:$tag" 4.0.5; done
stands_in image "quay.io/argoproj/argocli:$tag" 4.0.4

# publish IMAGE PROGRAM USER [BASE]
publish() {
  bare_root "$1"
  echo 'application/json json' >"$1/etc/mime.types"
  mkdir -p "$1/home/argo"
  image "quay.io/argoproj/$1:$tag" "${4:-}" "$1" --entrypoint "$2" --user "$3"
}

build() {
  local name
  for name in workflow-controller argoexec; do
    (cd "$DIR/operators" &&
      go_build "$WORK/$name/bin/$name" "$module/cmd/$name" "-X $module.version=$tag -X $module.gitTag=$tag")
  done
  conda conda argo-cli=4.0.4
  install -D -t argocli/usr/local/bin conda/bin/argo
  publish workflow-controller workflow-controller 8737
  publish argoexec argoexec 0
  publish argocli argo 8737 "$DEBIAN" # for its C library
}
