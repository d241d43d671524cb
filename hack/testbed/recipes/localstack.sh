# shellcheck shell=bash
# moto behind LocalStack's gateway port and host names, and CoreDNS for its DNS server.
requires debian node
moto=5.1.22
ref=docker.io/localstack/localstack:4.14.0
stands_in image "$ref" "moto-$moto"

build() {
  local home=/opt/code/localstack
  CONDA_AT=$home/.venv conda "root$home/.venv" "moto=$moto" python=3.13
  install -D -t root/usr/local/bin "$DIR/bin/coredns" "$FILES/docker-entrypoint.sh"
  install -m 644 -t "root$home" "$FILES"/{Corefile,gateway.py}
  mkdir -p root/var/lib/localstack
  image "$ref" "$DEBIAN" root --entrypoint docker-entrypoint.sh --workdir "$home" -e PYTHONUNBUFFERED=1
}
