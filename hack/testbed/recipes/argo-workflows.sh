# shellcheck shell=bash
# Argo Workflows' controller, executor and server. The server has an empty page for a web interface.
requires ca operators
module=github.com/argoproj/argo-workflows/v4
version=4.0.5
tag=v4.0.8
for name in workflow-controller argoexec argocli; do stands_in image "quay.io/argoproj/$name:$tag" "$version"; done

# publish IMAGE PROGRAM USER
publish() {
  (cd "$DIR/operators" && go_build "$WORK/$1/bin/$2" "$module/cmd/$2" "-X $module.version=$tag -X $module.gitTag=$tag")
  bare_root "$1"
  echo 'application/json json' >"$1/etc/mime.types"
  mkdir -p "$1/home/argo"
  image "quay.io/argoproj/$1:$tag" "" "$1" --entrypoint "$2" --user "$3"
}

build() {
  publish workflow-controller workflow-controller 8737
  publish argoexec argoexec 0
  publish argocli argo 8737
}
