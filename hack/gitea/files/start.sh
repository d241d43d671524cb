#!/bin/sh
# Writes app.ini, makes the admin's password that of the Secret, and runs Gitea.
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

gitea() { /app/gitea/gitea --config "$GITEA_APP_INI" "$@"; }

gitea migrate
set -- --username "$ADMIN_USERNAME" --password "$ADMIN_PASSWORD" --must-change-password=false
gitea admin user create "$@" --admin --email gitea@local.domain || gitea admin user change-password "$@"

unset ADMIN_PASSWORD
exec /app/gitea/gitea --config "$GITEA_APP_INI" web
