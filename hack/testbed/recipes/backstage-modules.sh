# shellcheck shell=bash
# Node.js and Backstage's back ends from npm, as a layer for the backstage recipe.
requires debian tools

build() {
  local node=$WORK/root/opt/node
  CONDA_AT=/opt/node conda "$node" nodejs=18.20.5
  install -D -m 644 -t root/app "$FILES"/package{,-lock}.json
  (
    cd root/app || exit
    export PATH=$node/bin:$PATH CPATH=$node/include LIBRARY_PATH=$node/lib CFLAGS='-O0 -g0 -w' CXXFLAGS='-O0 -g0 -w'
    npm ci --ignore-scripts --omit=optional --no-audit --no-fund --loglevel=error
    # Their own install scripts would download binaries. Unoptimised, they compile sooner.
    for addon in better-sqlite3 isolated-vm; do
      node "$node/lib/node_modules/npm/node_modules/node-gyp/bin/node-gyp.js" \
        rebuild --release --silent --jobs max --nodedir "$node" --directory "node_modules/$addon" >/dev/null
    done
    find node_modules -type f \( -name '*.map' -o -name '*.o' -o -name '*.a' -o -name '*.md' \) -delete
    find node_modules -type d \( -name dist-types -o -name dist-es \) -prune -exec rm -r {} +
  )
  rm -r "$node"/{include,share,lib/node_modules}
  mkdir -p root/usr/local/bin
  ln -s /opt/node/bin/node root/usr/local/bin/node
  image quay.io/testbed/backstage-modules:latest "$DEBIAN" root
}
