# shellcheck shell=bash
requires debian
version=3.7.1
ref=docker.io/library/traefik:v3.7.13
stands_in image "$ref" "$version"

build() {
  conda conda "traefik=$version"
  install -D -t root/usr/local/bin conda/bin/traefik
  install -t root "$FILES/entrypoint.sh"
  image "$ref" "$DEBIAN" root --entrypoint /entrypoint.sh --cmd traefik
}
