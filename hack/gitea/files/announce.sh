#!/bin/sh
# A post-receive hook. It tells Argo CD of a push, which would otherwise wait for its next look at the repository.
# A webhook of Gitea's would name only the public URL, and Applications use the cluster's own too.
repository=$GITEA_REPO_USER_NAME/$GITEA_REPO_NAME
case $repository in giteaAdmin/idpbuilder-*) exit ;; esac # whose runs ask for their own refreshes

branch=$(git symbolic-ref --short HEAD)
while read -r _ _ ref; do
  case $ref$branch in *[\"\\]*) continue ;; esac
  for url in "http://my-gitea-http.gitea.svc.cluster.local:3000/$repository" "$GITEA_ROOT_URL$repository"; do
    # The push waits for none of this, and succeeds without it.
    curl --silent --max-time 10 --noproxy '*' --cacert /config/ca/ca.crt --config /config/platform/argocd-webhook \
      --header 'X-GitHub-Event: push' \
      --json "{\"ref\": \"$ref\", \"repository\": {\"html_url\": \"$url\", \"default_branch\": \"$branch\"}}" \
      </dev/null >/dev/null 2>&1 &
  done
done
