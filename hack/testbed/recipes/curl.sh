# shellcheck shell=bash
requires ca debian
ref=docker.io/curlimages/curl:8.16.0
stands_in image "$ref" 8.14.1

build() {
  install -D -t root "$FILES/entrypoint.sh"
  install -m 644 "$DIR/tls/ca.crt" root/cacert.pem
  debian_user root curl_user 100 curl_group 101 /home/curl_user
  image "$ref" "$DEBIAN" root --entrypoint /entrypoint.sh --cmd curl \
    --user curl_user --workdir /home/curl_user -e CURL_CA_BUNDLE=/cacert.pem
}
