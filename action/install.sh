#!/usr/bin/env bash
# Puts a release of idpbuilder on the PATH of the later steps, if its archive has the right sum.
set -euo pipefail

die() { echo "::error::$1" && exit 1; }

case $RUNNER_ARCH in
  X64) architecture=amd64 ;;
  ARM64) architecture=arm64 ;;
  *) die "idpbuilder has no release for $RUNNER_ARCH: use an X64 or ARM64 runner" ;;
esac
system=$(echo "$RUNNER_OS" | tr '[:upper:]' '[:lower:]')
archive=idpbuilder-${system/macos/darwin}-$architecture.tar.gz

if [ "$INPUT_VERSION" = latest ]; then
  release=${INPUT_RELEASES_URL%/}/latest/download
elif [[ $INPUT_VERSION =~ ^v?[0-9][-+.0-9A-Za-z]*$ ]]; then
  release=${INPUT_RELEASES_URL%/}/download/v${INPUT_VERSION#v}
else
  die "the input version must be a tag such as v1.2.3, or latest, or installed"
fi

dir=$(mktemp -d "$RUNNER_TEMP/idpbuilder.XXXXXX")
cd "$dir"
download() {
  curl -fsSL --retry 3 --max-time 300 -o "$1" "$release/$1" || die "cannot download $release/$1: check the input version"
}

download "$archive"
wanted=$(echo "$INPUT_SHA256" | tr -d '[:space:]' | tr '[:upper:]' '[:lower:]')
if [ -z "$wanted" ]; then
  download checksums.txt
  wanted=$(awk -v name="$archive" '$2 == name { print $1; exit }' checksums.txt)
  [ -n "$wanted" ] || die "$release/checksums.txt has no sum for $archive"
fi
if command -v sha256sum >/dev/null; then found=$(sha256sum "$archive"); else found=$(shasum -a 256 "$archive"); fi
[ "${found%% *}" = "$wanted" ] || die "$release/$archive has the sum ${found%% *}, not $wanted: nothing was installed"

mkdir bin
tar -xzf "$archive" -C bin
echo "$dir/bin" >>"$GITHUB_PATH"
bin/idpbuilder version
