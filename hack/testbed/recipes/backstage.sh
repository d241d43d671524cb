# shellcheck shell=bash
# Backstage's catalog, scaffolder and auth back ends, put together as in CNOE's image. It has no web interface.
requires debian backstage-modules
ref=ghcr.io/cnoe-io/backstage-app:9232d633b2698fffa6d0a73b715e06640d170162
stands_in image "$ref" 1.30

build() {
  install -D -m 644 -t root/app/packages/backend "$FILES/index.js"
  debian_user root node 1000 node 1000 /home/node
  image "$ref" quay.io/testbed/backstage-modules:latest root --user node --workdir /app -e NODE_ENV=production \
    --cmd node,packages/backend,--config,app-config.yaml
}
