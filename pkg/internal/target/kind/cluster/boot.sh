#!/usr/bin/env bash
# Runs at each boot of a node, before the kubelet, and takes the URL of the API server's Service.
#
# The kubelet starts all pods at once, and kube-proxy among them. A pod that calls a Service before kube-proxy has
# written its rules hangs for half a minute, or crashes and waits out a back-off. So no pod gets an address until then:
# this holds the lock of CNI's host-local, which kindnet uses. With any other network it does nothing.
set -euo pipefail
shopt -s nullglob

for config in /etc/cni/net.d/*.conflist; do
  dir=$(jq -r '.name as $name | .plugins[].ipam | select(.type == "host-local") |
    "\(.dataDir // "/var/lib/cni/networks")/\($name)"' "$config")
  [ -n "$dir" ] || continue
  mkdir -p "$dir"
  exec 9>"$dir/lock"
  flock --timeout 5 9
  # The kubelet gives a pod's network four minutes.
  until ((SECONDS > 90)) || curl --silent --insecure --noproxy '*' --max-time 0.5 --output /dev/null "$1/livez"; do
    sleep 0.2
  done &
  exit
done
