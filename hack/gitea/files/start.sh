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
