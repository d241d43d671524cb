# shellcheck shell=bash
# Backstage's front end from npm, bundled for the backstage recipe.
requires tools

build() {
  conda node nodejs=18.20.5
  export PATH=$WORK/node/bin:$PATH
  cp "$FILES"/* .
  npm ci --legacy-peer-deps --ignore-scripts --no-audit --no-fund --loglevel=error
  rm -rf "$DIR/backstage-pages"
  node bundle.mjs "$DIR/backstage-pages"
}
