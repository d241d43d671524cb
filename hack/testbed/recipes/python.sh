# shellcheck shell=bash
requires debian
version=3.13.11
ref=docker.io/library/python:$version-alpine
stands_in image "$ref" "$version"

build() {
  CONDA_AT=/usr/local conda root/usr/local "python=$version"
  image "$ref" "$DEBIAN" root --cmd python3
}
