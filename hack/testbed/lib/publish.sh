# shellcheck shell=bash
# How recipes publish. Every registry host resolves to the one registry, so only the path
# tells images apart.

# DEBIAN is the base for images that need a shell or a C library.
export DEBIAN=quay.io/testbed/workload:latest

crane() {
  local output
  output=$(inside "$DIR/bin/crane" "$@" 2>&1) || die "crane $*: $output"
}

# image REF BASE DIRECTORY [crane mutate flags] publishes BASE (or nothing) plus a directory.
image() {
  local ref=$1 base=$2 staging=quay.io/testbed/staging:$RECIPE
  # idpbuilder names a cached image by this digest, and would go on using the old build.
  rm -f "$DIR/image-cache/$(printf %s "$ref" | sha256sum | cut -c1-32).image.tar"
  # With an entry for "." in the layer, Crossplane finds no package.yaml.
  find "$3" -mindepth 1 -maxdepth 1 -printf '%P\n' | tar -C "$3" --numeric-owner -cf - -T - | gzip -1 >"$WORK/layer.tgz"
  crane append ${base:+-b "$base"} -f "$WORK/layer.tgz" -t "$staging"
  crane mutate "$staging" -t "$ref" --set-platform linux/amd64 \
    -e PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "${@:4}"
}

# bare_root DIRECTORY adds what a distroless image has: users, certificates and /tmp.
bare_root() {
  install -D -m 644 "$DIR/tls/ca.crt" "$1/etc/ssl/certs/ca-certificates.crt"
  install -d -m 1777 "$1/tmp"
  printf '%s\n' root:x:0:0::/root: nobody:x:65534:65534::/: nonroot:x:65532:65532::/home/nonroot: >"$1/etc/passwd"
  printf '%s\n' root:x:0: nobody:x:65534: nonroot:x:65532: >"$1/etc/group"
}

# debian_user DIRECTORY NAME UID GROUP GID HOME adds a user and its home to a layer over DEBIAN.
debian_user() {
  mkdir -p "$1/etc"
  { grep -Ev "^$2:|:x:$3:" "$DIR/base/passwd" && echo "$2:x:$3:$5::$6:/bin/bash"; } >"$1/etc/passwd"
  { grep -Ev "^$4:|:x:$5:" "$DIR/base/group" && echo "$4:x:$5:"; } >"$1/etc/group"
  install -d -o "$3" -g "$5" "$1$6"
}

# chart REF DIRECTORY APP_VERSION publishes a chart as https://HOST/PATH/NAME:VERSION or
# oci://HOST/PATH/NAME:VERSION.
chart() {
  local repository=${1%/*} version=${1##*:}
  local served=$DIR/charts/${repository#https://}
  rm -rf "$WORK/packaged"
  "$DIR/bin/helm" package "$2" --version "$version" --app-version "$3" -d "$WORK/packaged" >/dev/null
  case $repository in
    oci://*) inside helm push "$WORK"/packaged/*.tgz "$repository" >/dev/null ;;
    *)
      install -D -m 644 -t "$served" "$WORK"/packaged/*.tgz
      "$DIR/bin/helm" repo index "$served" --url "$repository"
      ;;
  esac
}

# xpkg REF DIRECTORY FILE... -- [crane mutate flags] publishes a Crossplane package: the
# directory as its runtime, and the files, its metadata first, as package.yaml.
xpkg() {
  local ref=$1 root=$2
  shift 2
  while [ "$1" != -- ]; do
    echo ---
    sed '1{/^---$/d}' "$1"
    shift
  done >"$root/package.yaml"
  image "$ref" "" "$root" "${@:2}"
}
