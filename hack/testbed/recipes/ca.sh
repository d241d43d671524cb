# shellcheck shell=bash
# The certificate authority that the node and every stand-in trust.

build() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 \
    -subj /CN=idp-testbed -keyout "$DIR/tls/ca.key" -out "$DIR/tls/ca.crt" 2>/dev/null
}
