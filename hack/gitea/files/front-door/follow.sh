#!/bin/sh
# Keeps the front door's files current, for Gitea to serve: the page, the links, and a table of the Applications.
set -u
cd /front-door || exit
cp /page/index.html /page/page.css /page/page.js .

host=$KUBERNETES_SERVICE_HOST
case $host in *:*) host="[$host]" ;; esac

# The token stays off the command line, which the pod's other container can read.
api() {
  path=$1
  shift
  printf 'Authorization: Bearer %s' "$(cat /account/token)" |
    curl --silent --fail --noproxy '*' --connect-timeout 5 --max-time 330 --cacert /account/ca.crt --header @- "$@" \
      "https://$host:$KUBERNETES_SERVICE_PORT$path&pretty=false"
}

# follow FILE PATH TYPE writes a list again after each change to it. While that cannot be read, there is no file.
follow() {
  while true; do
    if api "$2" --header "Accept: $3" --output ".$1" && mv ".$1" "$1"; then
      version=$(grep -o '"resourceVersion":"[0-9]*"' "$1" | head -n 1 | tr -cd 0-9)
      # The first event cannot be written, which ends the watch.
      api "$2&watch=true&timeoutSeconds=300&resourceVersion=$version" --no-buffer --output /dev/full
      sleep 1
    else
      rm -f "$1"
      sleep 3
    fi
  done
}

# The table has each one's name, health, revision and project, and nothing of its spec.
if [ -e /page/show-health ]; then
  follow applications.json '/apis/argoproj.io/v1alpha1/namespaces/argocd/applications?includeObject=None' \
    'application/json;as=Table;v=v1;g=meta.k8s.io' &
fi
follow links.json '/api/v1/namespaces/gitea/configmaps?fieldSelector=metadata.name=front-door' application/json
