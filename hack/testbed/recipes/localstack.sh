# shellcheck shell=bash
# moto behind LocalStack's gateway port and host names, and a DNS server that behaves as LocalStack's.
requires debian
moto=5.1.22
ref=docker.io/localstack/localstack:4.14.0
stands_in image "$ref" "moto-$moto"

build() {
  local home=/opt/code/localstack
  CONDA_AT=$home/.venv conda "root$home/.venv" "moto=$moto" python=3.13 dnspython
  install -D -t root/usr/local/bin "$FILES/docker-entrypoint.sh"
  install -m 644 -t "root$home" "$FILES"/*.py
  mkdir -p root/var/lib/localstack
  image "$ref" "$DEBIAN" root --entrypoint docker-entrypoint.sh --workdir "$home" -e PYTHONUNBUFFERED=1
}
