# shellcheck shell=bash
# kind's node image, by kind's own recipe, with Debian's containerd and cni.yaml for kindnet.
requires ca debian
kubernetes=1.34.3 # the last to accept cgroup v1 by default
node=docker.io/kindest/node:v$kubernetes
stands_in image "$node" "$kubernetes"

build() {
  kind=$(module_dir sigs.k8s.io/kind@v0.33.0)
  storage=$kind/pkg/build/nodeimage/const_storage.go
  provisioner=$(sed -n 's/^const storageProvisionerImage = "\(.*\)"/\1/p' "$storage")
  helper=$(sed -n 's/^const storageHelperImage = "\(.*\)"/\1/p' "$storage")
  preloaded=("$DEBIAN")
  programs
  system_images
  node_files
  node_image
}

programs() {
  conda conda kubernetes-{server,node,client}="$kubernetes"
  go_program etcd go.etcd.io/etcd/server/v3 v3.6.17
  go_program crictl sigs.k8s.io/cri-tools/cmd/crictl v1.34.0
  # Other recipes use these two.
  gcc -static -Os -s -o "$DIR/bin/pause" "$FILES/pause.c"
  install -D "$FILES/coredns.go.txt" module/main.go
  (
    cd module || exit
    product_module github.com/coredns/coredns@v1.14.7 github.com/rancher/local-path-provisioner@v0.0.37
    go_build "$DIR/bin/coredns" .
    go_build ../local-path-provisioner github.com/rancher/local-path-provisioner
  )
}

# preload REF BASE PROGRAM [crane mutate flags] publishes an image that the node is born with.
preload() {
  rm -rf layer && install -D -t layer/usr/local/bin "$3"
  image "$1" "$2" layer "${@:4}"
  preloaded+=("$1")
}

system_images() {
  local name
  for name in kube-{apiserver,controller-manager,scheduler,proxy}; do
    preload "registry.k8s.io/$name:v$kubernetes" "$DEBIAN" "conda/bin/$name"
  done
  preload registry.k8s.io/etcd:3.6.5-0 "" etcd
  preload registry.k8s.io/coredns/coredns:v1.12.1 "" "$DIR/bin/coredns" --entrypoint coredns
  preload registry.k8s.io/pause:3.10 "" "$DIR/bin/pause" --entrypoint pause
  crane tag registry.k8s.io/pause:3.10 3.10.1
  preload "$provisioner" "" local-path-provisioner
  preload "$helper" "$DEBIAN" "$DIR/bin/pause"
}

node_files() {
  cp -r --no-preserve=mode "$kind/images/base/files" root
  chmod +x root/{usr/local/bin,kind/bin}/*
  install -D -t root/usr/bin conda/bin/{kubeadm,kubelet,kubectl}
  install -t root/usr/local/bin crictl "$FILES/node-entrypoint"
  mkdir -p root/{kind/manifests,etc/kubernetes/manifests,etc/cni/net.d}
  printf 'v%s' "$kubernetes" >root/kind/version
  sed -n '/^const defaultStorageManifest/,/^`/p' "$storage" |
    sed -e '1d;$d' -e "s|\` + storageProvisionerImage + \`|$provisioner|" \
      -e "s|\` + storageHelperImage + \`|$helper|" >root/kind/manifests/default-storage.yaml
  cp "$FILES/cni.yaml" root/kind/manifests/default-cni.yaml
}

node_image() {
  local container=testbed-node-build
  debian_root node.tar systemd,systemd-sysv,dbus,conntrack,iptables,nftables,iproute2,ethtool,mount,kmod,pigz,curl,jq,procps,containerd,runc,containernetworking-plugins
  inside docker import node.tar testbed-node-root >/dev/null
  inside docker rm -f "$container" >/dev/null 2>&1
  inside docker run -d --name "$container" --stop-signal SIGRTMIN+3 testbed-node-root sleep infinity >/dev/null
  inside docker cp root/. "$container:/"
  inside docker exec -i "$container" timeout 600 bash -s "${preloaded[@]}" <"$FILES/provision"
  inside docker commit -c 'ENTRYPOINT ["/usr/local/bin/node-entrypoint", "/sbin/init"]' -c 'ENV container=docker' \
    -c 'ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' "$container" "$node" >/dev/null
  inside docker rm -f "$container" >/dev/null
}
