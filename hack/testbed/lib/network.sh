# shellcheck shell=bash
# The sealed network and its services: DNS, a registry, a Helm repository and Docker.

ADDRESS=192.0.2.1 # DNS and the registry
CHART_ADDRESS=192.0.2.2
REGISTRIES=(registry-1.docker.io index.docker.io docker.io registry.k8s.io quay.io ghcr.io
  public.ecr.aws docker.gitea.com xpkg.crossplane.io)

# inside COMMAND... runs a command in the sealed network, with its DNS, CA and Docker engine.
# Stand-ins have the real images' names, so they must stay out of the user's image cache.
inside() {
  # shellcheck disable=SC2016
  env -u HTTP_PROXY -u HTTPS_PROXY -u http_proxy -u https_proxy -u DOCKER_CONTEXT \
    PATH="$DIR/bin:$PATH" DOCKER_HOST="unix://$DIR/run/docker.sock" SSL_CERT_FILE="$DIR/tls/ca.crt" \
    IDPBUILDER_IMAGE_CACHE="${IDPBUILDER_IMAGE_CACHE:-$DIR/image-cache}" \
    nsenter --net="/run/netns/$NAME" unshare --mount --propagation slave \
    sh -c 'mount --bind "$0" /etc/resolv.conf && exec "$@"' "$DIR/run/resolv.conf" "$@"
}

# running SERVICE also checks the namespace, since a stale file's process id may have been reused.
running() { [ -s "$DIR/run/$1.pid" ] && [ "/proc/$(<"$DIR/run/$1.pid")/ns/net" -ef "/run/netns/$NAME" ]; }

stop() {
  if running "$1"; then kill "$(<"$DIR/run/$1.pid")"; fi
  for _ in $(seq 600); do
    running "$1" || break
    sleep 0.1
  done
  if running "$1"; then die "$1 did not stop within a minute: see $DIR/run/$1.log"; fi
  rm -f "$DIR/run/$1.pid"
}

# daemon SERVICE COMMAND... starts a service, or restarts one that runs with other arguments.
daemon() {
  local service=$1
  shift
  if running "$service" && cmp -s <(printf '%s\0' "$@") "/proc/$(<"$DIR/run/$service.pid")/cmdline"; then
    return
  fi
  stop "$service"
  # A service must not keep its caller's open files, which may be locks.
  # shellcheck disable=SC2016
  inside setsid -f bash -c 'for fd in /proc/$$/fd/*; do fd=${fd##*/}; ((fd < 3)) || exec {fd}>&-; done; echo $$ >"$0" && exec "$@"' \
    "$DIR/run/$service.pid" "$@" </dev/null >"$DIR/run/$service.log" 2>&1
}

await() {
  for _ in $(seq 120); do
    inside "$@" >/dev/null 2>&1 && return
    sleep 0.25
  done
  die "no answer from: $* (logs in $DIR/run)"
}

# certify SERVICE HOST... gives the service a certificate, and stops it if that is a new one.
certify() {
  local service=$1 file=$DIR/tls/$1 host valid=yes names=
  for host in "${@:2}"; do
    names+=,DNS:$host
    openssl verify -CAfile "$DIR/tls/ca.crt" -verify_hostname "$host" "$file.crt" >/dev/null 2>&1 || valid=
  done
  [ -z "$valid" ] || return 0
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 \
    -subj "/CN=$service" -CA "$DIR/tls/ca.crt" -CAkey "$DIR/tls/ca.key" \
    -addext "subjectAltName=${names#,}" -addext basicConstraints=CA:FALSE \
    -keyout "$file.key" -out "$file.crt" 2>/dev/null
  stop "$service"
}

start_registry() {
  certify registry "${REGISTRIES[@]}"
  cat >"$DIR/run/registry.yaml" <<YAML
version: 0.1
storage: {filesystem: {rootdirectory: $DIR/registry}}
http:
  addr: $ADDRESS:443
  tls: {certificate: $DIR/tls/registry.crt, key: $DIR/tls/registry.key}
YAML
  daemon registry docker-registry serve "$DIR/run/registry.yaml"
  await crane catalog quay.io
}

# served sums, from the registry's access log, the bytes that it has sent to nodes since it started.
served() { awk '$6 == "\"GET" && $12 ~ /^"containerd/ { sum += $10 } END { printf "%.0f\n", sum }' "$DIR/run/registry.log"; }

start_services() {
  local chart_hosts
  mapfile -t chart_hosts < <(stand_ins | sed -n 's|^chart\thttps://\([^/]*\)/.*|\1|p' | sort -u)

  [ -e "/run/netns/$NAME" ] || ip netns add "$NAME"
  ip -n "$NAME" link set lo up
  ip -n "$NAME" address replace "$ADDRESS/32" dev lo
  ip -n "$NAME" address replace "$CHART_ADDRESS/32" dev lo
  echo "nameserver $ADDRESS" >"$DIR/run/resolv.conf"

  daemon dns dnsmasq --keep-in-foreground --conf-file=/dev/null --pid-file= --no-resolv --no-hosts \
    --bind-interfaces --listen-address="$ADDRESS" --local=/#/ --address=/localtest.me/127.0.0.1 \
    "--address=$(printf '/%s' "${REGISTRIES[@]}")/$ADDRESS" \
    "--address=$(printf '/%s' "${chart_hosts[@]}")/$CHART_ADDRESS"

  start_registry

  certify charts "${chart_hosts[@]}"
  daemon charts chartserver -listen "$CHART_ADDRESS:443" -root "$DIR/charts" \
    -cert "$DIR/tls/charts.crt" -key "$DIR/tls/charts.key"

  running docker || rm -f "$DIR/run/dockerd.pid" "/run/$NAME/containerd/containerd.pid"
  # A relative cgroup parent keeps every container inside the caller's own limits.
  daemon docker dockerd --host "unix://$DIR/run/docker.sock" --data-root "$DIR/docker" \
    --exec-root "/run/$NAME" --pidfile "$DIR/run/dockerd.pid" \
    --dns "$ADDRESS" --cgroup-parent "$NAME"

  await curl -s --cacert "$DIR/tls/ca.crt" "https://${chart_hosts[0]}/"
  await docker info
}

stop_services() {
  local service
  if running docker; then
    inside sh -c 'docker ps -aq | xargs -r docker rm -fv' >/dev/null
  fi
  for service in docker charts registry dns; do stop "$service"; done
  [ ! -e "/run/netns/$NAME" ] || ip netns delete "$NAME"
  find /sys/fs/cgroup -depth -type d \( -name "$NAME" -o -path "*/$NAME/*" \) -delete
}
