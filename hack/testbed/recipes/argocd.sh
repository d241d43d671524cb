# shellcheck shell=bash
# Argo CD with Helm and kustomize, and the Redis that its manifests name.
requires debian tools
version=v3.5.13
argocd=quay.io/argoproj/argocd:$version
redis=public.ecr.aws/docker/library/redis:8.2.3-alpine
stands_in image "$argocd" "$version"
stands_in image "$redis" 8.0.2

build() {
  local module=github.com/argoproj/argo-cd/v3 bin=root/usr/local/bin source name
  source=$(module_dir "$module@$version")
  product_module "$module@$version"
  go_build "$bin/argocd" "$module/cmd" "-X $module/common.version=${version#v}"
  for name in server repo-server application-controller applicationset-controller notifications dex cmp-server k8s-auth; do
    ln -s argocd "$bin/argocd-$name"
  done
  install -t "$bin" "$DIR"/bin/{helm,kustomize} "$source"/{entrypoint.sh,hack/gpg-wrapper.sh,hack/git-verify-wrapper.sh}
  mkdir -p root/app/config/{ssh,tls,gpg/source,gpg/keys}
  debian_user root argocd 999 argocd 999 /home/argocd
  image "$argocd" "$DEBIAN" root --entrypoint /usr/bin/tini,-- \
    --user 999 --workdir /home/argocd -e USER=argocd -e ARGOCD_USER_ID=999

  install -d -m 1777 redis/data
  image "$redis" "$DEBIAN" redis --entrypoint redis-server --workdir /data
}
