# shellcheck shell=bash
# Argo CD's cache. The argocd recipe publishes it under the name that earlier releases pull.
requires debian
ref=docker.io/library/redis:8.2.3-alpine
stands_in image "$ref" 8.0.2

build() {
  install -d -m 1777 root/data
  image "$ref" "$DEBIAN" root --entrypoint redis-server --workdir /data
}
