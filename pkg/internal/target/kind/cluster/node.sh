#!/usr/bin/env bash
# Stops a node, and reads or replaces its state. The first argument names one of the functions at the end.
# It runs in the node, in a mount namespace of its own.
set -euo pipefail
shopt -s dotglob nullglob
[ -e /idpbuilder-owned ] || { echo "this is not a node that idpbuilder has made" >&2 && exit 1; }
export CONTAINERD_NAMESPACE=k8s.io
# What has begun here is finished, also when the command that asked for it is killed.
trap '' HUP PIPE

staged=var/idpbuilder-staged
replaced=var/idpbuilder-replaced

# take_turn waits for what a killed command may have left at work.
take_turn() {
  exec 9>/run/idpbuilder.lock
  flock --timeout 60 9 || { echo "another idpbuilder is at work in the node" >&2 && exit 1; }
}

# enter_own_files goes to a root with nothing mounted below it. So a directory of the user's machine, which a kind
# configuration may mount anywhere, is neither read nor deleted.
enter_own_files() {
  mkdir -p /run/idpbuilder-root
  mount --bind / /run/idpbuilder-root
  mount --bind /var /run/idpbuilder-root/var
  cd /run/idpbuilder-root
}

# find_state sets paths to all below this directory that makes the cluster what it is. The rest comes with the node's
# image, is made at each boot, or is a log. Images are kept apart.
find_state() {
  local path
  paths=()
  for path in * etc/kubernetes kind/{kubeadm.conf,old-ipv4,old-ipv6} opt/* var/* var/lib/*; do
    case $path in
      bin | boot | dev | etc | kind | lib | lib32 | lib64 | libx32 | opt | proc | run | sbin | sys | tmp | usr | var) ;;
      .dockerenv | opt/cni | opt/containerd | var/cache | var/lib | var/lock | var/log | var/run | var/tmp) ;;
      var/lib/apt | var/lib/containerd* | var/lib/dpkg | var/lib/systemd | "$staged" | "$replaced") ;;
      *) if [ -e "$path" ] && ! mountpoint --quiet --nofollow "/$path"; then paths+=("./$path"); fi ;;
    esac
  done
}

# stop_workloads gives each container outside kube-system its grace period, up to 10 seconds.
stop_workloads() {
  crictl ps --output json |
    jq -r '.containers[] | select(.labels["io.kubernetes.pod.namespace"] != "kube-system") |
      "\([(.annotations["io.kubernetes.pod.terminationGracePeriod"] // 10 | tonumber), 10] | min) \(.id)"' |
    xargs -r -n 2 -P 0 crictl --timeout 30s stop --timeout
}

# power_off ends the container with a code for which the engine does not start it again.
power_off() {
  systemctl stop containerd || true
  sync --file-system /var / || true
  # The shims outlast containerd, and systemd would wait for them.
  kill -KILL -1 || true
  systemctl exit 0
}

# stop ends the workloads while the API server and DNS still answer them, so that they can give up their Leases.
stop() {
  take_turn
  systemctl stop kubelet
  # Whatever fails here, the node must not be left running with no kubelet.
  stop_workloads || true
  power_off
}

# hold freezes the pods until a line comes in, and fails if its input ends or the time runs out before that.
hold() {
  take_turn
  containers=
  trap 'xargs -r -n 1 -P 8 ctr tasks resume <<<"$containers" 2>/dev/null || true; pkill -CONT -P 1 -x kubelet' EXIT
  pkill -STOP -P 1 -x kubelet
  containers=$(crictl ps --quiet)
  # One that has just ended cannot be paused, and need not be.
  xargs -r -n 1 -P 8 ctr tasks pause <<<"$containers" || true
  local running
  running=$(ctr tasks list | sed -n 's/ .* RUNNING *$//p')
  if [ -n "$containers" ] && grep -qxF "$containers" <<<"$running"; then
    echo "a container could not be paused" >&2 && exit 1
  fi
  echo held
  read -r -t 1800
}

# pack leaves out devices, which a rootless engine cannot unpack, and sockets.
pack() {
  enter_own_files
  find_state
  find "${paths[@]}" ! -type b ! -type c ! -type s -print0 |
    tar --create --null --no-recursion --files-from - --sparse --numeric-owner --xattrs --xattrs-include '*'
}

# stage BYTES unpacks a state beside the one in use. It leaves a running etcd room to write.
stage() {
  # A node that was stopped has only just been started.
  until ctr version >/dev/null 2>&1; do
    ((SECONDS < 60)) || { echo "its containerd does not start" >&2 && exit 1; }
    sleep 0.2
  done
  take_turn
  enter_own_files
  rm -rf "$staged" "$replaced"
  local free needed=$(($1 + 500000000))
  free=$(df --output=avail --block-size=1 var | tail -n 1)
  if ((free < needed)); then
    echo "it needs $((needed / 1000000)) MB on the engine's disk, which has $((free / 1000000)) MB free" >&2 && exit 1
  fi
  mkdir -m 700 "$staged"
  tar --extract --directory "$staged" --numeric-owner --xattrs --xattrs-include '*' || { rm -rf "$staged" && exit 1; }
  mkdir -p "$staged/kind"
}

# swap puts the staged state in place, and powers off. At the next boot, kind's entrypoint mends the node's address in
# it. The pods need not stop first, since their mounts follow the directories that are moved away.
swap() {
  take_turn
  enter_own_files
  [ -d "$staged/var/lib/kubelet" ] || { echo "no state is staged" >&2 && exit 1; }
  local path
  systemctl stop kubelet
  mkdir -p "$replaced/var/lib"
  find_state
  for path in "${paths[@]}"; do
    case $path in
      ./var/*) mv -T "$path" "$replaced/$path" ;;
      *) rm -rf "$path" 2>/dev/null || true ;; # A mount point stays.
    esac
  done
  cd "$staged"
  find_state
  for path in "${paths[@]}" ./kind/idpbuilder.jso[n]; do
    case $path in
      ./var/*) mv -T "$path" "../../$path" ;;
      *) cp -aT "$path" "../../$path" ;;
    esac
  done
  power_off
}

# tidy deletes what a restore has left, whether or not it got as far as the swap.
tidy() {
  take_turn
  enter_own_files
  rm -rf "$staged" "$replaced"
}

"$@"
