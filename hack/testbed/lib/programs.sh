# shellcheck shell=bash
# Where recipes get programs: Debian, conda-forge and Go modules.

# trixie TARGET OPTIONS... bootstraps Debian 13 from the machine's own mirror.
trixie() {
  # shellcheck disable=SC2016
  mmdebstrap --quiet --aptopt='Acquire::Check-Valid-Until "false"' --aptopt='Acquire::Check-Date "false"' \
    "${@:2}" trixie "$1" "$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)"
}

# debian_files DIRECTORY PACKAGE,... unpacks packages and their dependencies.
debian_files() { trixie "$1" --variant=extract --include="$2"; }

# debian_root TARBALL PACKAGE,... writes a whole file system that trusts the testbed's CA.
debian_root() {
  # shellcheck disable=SC2016
  trixie "$1" --variant=minbase --include="ca-certificates,$2" \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --customize-hook="upload $DIR/tls/ca.crt /usr/local/share/ca-certificates/testbed.crt" \
    --customize-hook='chroot "$1" update-ca-certificates >/dev/null 2>&1'
}

# conda DIRECTORY PACKAGE=VERSION... makes an environment from conda-forge. Its scripts expect
# to be found at $CONDA_AT, if that is set.
conda() {
  PATH=$PATH:$DIR/bin micromamba create -y -q -p "$(realpath -m "$1")" ${CONDA_AT:+--relocate-prefix "$CONDA_AT"} \
    --override-channels -c conda-forge "${@:2}"
}

# quiet_go ARGS... runs go without its list of modules.
quiet_go() { go "$@" 2>&1 | { grep -Ev '^go: (downloading|added|upgraded|creating|finding|found)' >&2 || true; }; }

# go_build OUTPUT PACKAGE [LDFLAGS] builds in the current module. Its flags are the product's,
# so that the two share the build cache.
go_build() { CGO_ENABLED=0 quiet_go build -mod=mod -trimpath -buildvcs=false -ldflags "-s -w ${3:-}" -o "$1" "$2"; }

# product_module MODULE@VERSION... starts a module that has these and the product's version of every library.
# What the two share then comes from the build cache, above all Kubernetes's client.
product_module() {
  cp "$HERE"/../../go.{mod,sum} .
  go mod edit -module testbed "${@/#/-require=}"
}

# go_program OUTPUT PACKAGE VERSION [LDFLAGS] builds in a throwaway module, because
# `go install` refuses modules that have replace directives.
go_program() (
  output=$(realpath -m "$1")
  cd "$(mktemp -d "$WORK/module.XXXX")" || exit
  quiet_go mod init testbed
  quiet_go get "$2@$3"
  go_build "$output" "$2" "${4:-}"
)

# module_dir MODULE@VERSION prints where a module's files are. The download's status is not
# consulted: it also fails, with the files in place, when the module asks for a later Go.
module_dir() {
  local report dir
  report=$(cd / && GOTOOLCHAIN=local go mod download "$1" 2>&1) || true
  dir=$(go env GOMODCACHE)/$1
  [ -d "$dir" ] || die "cannot download $1: $report"
  echo "$dir"
}

# module_copy MODULE@VERSION PATH DIRECTORY makes a writable copy of a part of a module.
module_copy() {
  local source
  source=$(module_dir "$1")
  mkdir -p "$3"
  cp -rT --no-preserve=mode "$source/$2" "$3"
}
