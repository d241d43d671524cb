# shellcheck shell=bash
# What basic/package1 of cnoe-io/stacks runs. It has BusyBox's tools, as Alpine has, and no apk.
requires busybox
ref=docker.io/library/alpine:3.18
stands_in image "$ref" busybox-1.37.0

build() { crane mutate docker.io/library/busybox:1.37.0 -t "$ref" --cmd /bin/sh; }
