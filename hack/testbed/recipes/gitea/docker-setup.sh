#!/bin/bash
# Makes Gitea's directories and first configuration, then applies GITEA__ variables to it.
set -eu

# As in the published image, a mode that cannot be set is no error, but a directory that
# cannot be written is.
private() { { mkdir -p "$1" && chmod 700 "$1"; } || true; }
writable() {
  private "$1"
  [ -w "$1" ] || { echo "cannot write to $1" >&2 && exit 1; }
}

writable "$HOME"
writable "$GITEA_TEMP"
private "$GITEA_CUSTOM"

if [ ! -f "$GITEA_APP_INI" ]; then
  writable "${GITEA_APP_INI%/*}"
  work=$GITEA_WORK_DIR data=$GITEA_WORK_DIR/data user=${USER:-git} lock=${SECRET_KEY:+true}
  env -i PATH="$PATH" GITEA____RUN_USER="$user" GITEA____RUN_MODE="${RUN_MODE:-prod}" \
    GITEA__attachment__PATH="$data/attachments" \
    GITEA__database__DB_TYPE="${DB_TYPE:-sqlite3}" GITEA__database__PATH="$data/gitea.db" \
    GITEA__lfs__PATH="$work/git/lfs" GITEA__log__ROOT_PATH="$data/log" \
    GITEA__picture__AVATAR_UPLOAD_PATH="$data/avatars" \
    GITEA__repository__ROOT="$work/git/repositories" \
    GITEA__security__INSTALL_LOCK="${INSTALL_LOCK:-${lock:-false}}" GITEA__security__SECRET_KEY="${SECRET_KEY:-}" \
    GITEA__server__APP_DATA_PATH="$work" GITEA__server__BUILTIN_SSH_SERVER_USER="$user" \
    GITEA__server__HTTP_PORT="${HTTP_PORT:-3000}" GITEA__server__ROOT_URL="${ROOT_URL:-}" \
    GITEA__server__SSH_DOMAIN="${SSH_DOMAIN:-localhost}" GITEA__server__START_SSH_SERVER=true \
    GITEA__server__SSH_PORT="${SSH_PORT:-2222}" GITEA__server__SSH_LISTEN_PORT="${SSH_LISTEN_PORT:-${SSH_PORT:-2222}}" \
    GITEA__session__PROVIDER_CONFIG="$data/sessions" \
    environment-to-ini --config "$GITEA_APP_INI"
fi
environment-to-ini --config "$GITEA_APP_INI"
