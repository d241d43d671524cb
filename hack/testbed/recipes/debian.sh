# shellcheck shell=bash
# The base of the stand-ins that need a shell or a C library.
requires ca

build() {
  debian_root root.tar git,tini,gpg,gpg-agent,curl,iptables,conntrack,redis-server
  mkdir -p "$DIR/base"
  tar -C "$DIR/base" --strip-components=2 -xf root.tar ./etc/passwd ./etc/group
  gzip -1 root.tar
  crane append -f root.tar.gz -t "$DEBIAN"
}
