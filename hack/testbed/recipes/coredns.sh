# shellcheck shell=bash
# The node is born with this image, so its recipe has published it.
requires node
ref=registry.k8s.io/coredns/coredns:v1.12.1
stands_in image "$ref" 1.14.7

build() { crane digest "$ref"; }
