#!/bin/sh
# Writes app.ini, gives the platform's users the passwords in their Secrets, and runs Gitea.
set -eu
mkdir -p "$HOME"

# Of two settings with one name, the later wins.
{
  cat /config/defaults/defaults.ini /config/platform/platform.ini
  for file in /config/inline/*; do
    [ -f "$file" ] || continue
    section=${file##*/}
    [ "$section" != _generals_ ] || section=DEFAULT
    printf '\n[%s]\n' "$section"
    cat "$file"
  done
} >"$GITEA_APP_INI"

# With a key or an algorithm of the user's choice, Gitea makes its own.
if [ -f /config/platform/signing-key ] && [ ! -e /data/jwt ] && ! grep -qi JWT_SIGNING "$GITEA_APP_INI"; then
  install -D -m 600 /config/platform/signing-key /data/jwt.new/private.pem
  mv /data/jwt.new /data/jwt
fi

# The front door's files are served among Gitea's own. A template that a user has put here stays.
mkdir -p "$GITEA_CUSTOM/public/assets" "$GITEA_CUSTOM/templates/custom"
ln -sfn /front-door "$GITEA_CUSTOM/public/assets/idpbuilder"
template=$GITEA_CUSTOM/templates/custom/body_outer_post.tmpl
if [ ! -e "$template" ] || grep -q 'authorize-app' "$template"; then cp /config/defaults/consent.tmpl "$template"; fi

# Git copies the template into each new repository. Those from before it existed get its hook once.
hooks=/data/git/template/hooks/post-receive.d
if [ ! -x "$hooks/argocd" ]; then
  mkdir -p "$hooks"
  printf '#!/bin/sh\nexec sh /config/defaults/announce.sh\n' >"$hooks/argocd"
  for dir in /data/git/gitea-repositories/*/*.git/hooks/post-receive.d "$hooks"; do
    [ "$dir" = "$hooks" ] || [ ! -d "$dir" ] || install -m 755 "$hooks/argocd" "$dir"
  done
  chmod 755 "$hooks/argocd"
fi

gitea() { /app/gitea/gitea --config "$GITEA_APP_INI" "$@"; }

# ensure_user NAME PASSWORD FLAG... takes the flags for a user that is new.
ensure_user() {
  name=$1 password=$2
  shift 2
  gitea admin user create --username "$name" --password "$password" --must-change-password=false "$@" ||
    gitea admin user change-password --username "$name" --password "$password" --must-change-password=false
}

gitea migrate
ensure_user "$ADMIN_USERNAME" "$ADMIN_PASSWORD" --admin --email gitea@local.domain
# Where reading needs a login, Argo CD has this one.
if [ -f /config/platform/reader-username ]; then
  reader=$(cat /config/platform/reader-username)
  ensure_user "$reader" "$(cat /config/platform/reader-password)" --email "$reader@idpbuilder.invalid"
fi

unset ADMIN_PASSWORD
exec /app/gitea/gitea --config "$GITEA_APP_INI" web
