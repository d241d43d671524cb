# shellcheck shell=bash
# Gitea's rootless image.
requires debian
version=1.25.5
ref=docker.gitea.com/gitea:1.25.5-rootless
stands_in image "$ref" "$version"

build() {
  conda conda "gitea=$version"
  debian_files packages dumb-init
  install -D -t root/app/gitea conda/bin/gitea
  install -D -t root/usr/bin packages/usr/bin/dumb-init
  install -D -t root/usr/local/bin "$FILES"/*
  debian_user root git 1000 git 1000 /var/lib/gitea/git
  rmdir root/var/lib/gitea/git
  install -d -o 1000 -g 1000 root/var/lib/gitea root/etc/gitea
  image "$ref" "$DEBIAN" root --user 1000:1000 --workdir /var/lib/gitea \
    --entrypoint /usr/bin/dumb-init,--,/usr/local/bin/docker-entrypoint.sh \
    -e GITEA_WORK_DIR=/var/lib/gitea -e GITEA_CUSTOM=/var/lib/gitea/custom -e GITEA_TEMP=/tmp/gitea \
    -e TMPDIR=/tmp/gitea -e GITEA_APP_INI=/etc/gitea/app.ini -e HOME=/var/lib/gitea/git
}
