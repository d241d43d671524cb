# shellcheck shell=bash
# The programs that run on the machine itself.
reads "$HERE/chartserver/main.go"

build() {
  command -v apt-get >/dev/null || die "the testbed needs Debian; elsewhere, run the tests on a container engine"
  command -v go >/dev/null || die "go is not on root's PATH: try sudo env \"PATH=\$PATH\" $SELF up"
  [ "$(dpkg --print-architecture)" = amd64 ] || die "the testbed needs an amd64 machine"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ca-certificates containerd \
    curl dnsmasq-base gcc iproute2 iptables libc6-dev mmdebstrap openssl runc >/dev/null

  # Unpacked, not installed, so that no service starts on the machine's own network. Debian 12's
  # Docker asks for every capability under --privileged, and fails where the caller lacks one.
  debian_files engine docker.io,docker-cli
  install -t "$DIR/bin" engine/usr/{sbin/dockerd,sbin/docker-proxy,bin/docker}
  apt-get download -qq -o APT::Sandbox::User=root docker-registry
  dpkg -x docker-registry_*.deb registry
  install -t "$DIR/bin" registry/usr/bin/docker-registry

  PATH=$PATH:$DIR/bin command -v micromamba >/dev/null || get_micromamba
  conda conda kubernetes-client=1.34.3 kustomize=5.8.1 kubernetes-helm=4.2.0
  install -t "$DIR/bin" conda/bin/{kubectl,helm,kustomize}

  go_program "$DIR/bin/kind" sigs.k8s.io/kind v0.33.0
  go_program "$DIR/bin/crane" github.com/google/go-containerregistry/cmd/crane v0.22.1
  go_build "$DIR/bin/chartserver" "$HERE/chartserver/main.go"
}

get_micromamba() {
  curl -fsSL -m 300 -o micromamba \
    https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-linux-64 ||
    die "cannot download micromamba: put it on root's PATH and run this again. See" \
      https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
  install -t "$DIR/bin" micromamba
}
