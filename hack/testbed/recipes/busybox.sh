# shellcheck shell=bash
requires ca
ref=docker.io/library/busybox:1.37.0
stands_in image "$ref" 1.37.0

build() {
  debian_files packages busybox-static
  install -D -t root/bin packages/usr/bin/busybox
  root/bin/busybox --install root/bin
  bare_root root
  mkdir -p root/{root,var/www}
  image "$ref" "" root --cmd sh
}
