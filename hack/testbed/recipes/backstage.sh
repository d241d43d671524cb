# shellcheck shell=bash
# Backstage's back ends and pages, put together as in CNOE's image.
requires debian backstage-modules backstage-pages
ref=ghcr.io/cnoe-io/backstage-app:9232d633b2698fffa6d0a73b715e06640d170162
stands_in image "$ref" 1.30

build() {
  install -D -m 644 -t root/app/packages/backend "$FILES/index.js"
  install -d root/app/{packages/app,node_modules}
  cp -r "$DIR/backstage-pages" root/app/packages/app/dist
  echo '{"name": "app"}' >root/app/packages/app/package.json
  ln -s ../packages/app root/app/node_modules/app
  chown -R 1000:1000 root/app/packages
  debian_user root node 1000 node 1000 /home/node
  image "$ref" quay.io/testbed/backstage-modules:latest root --user node --workdir /app -e NODE_ENV=production \
    --cmd node,packages/backend,--config,app-config.yaml
}
