#!/bin/sh
# Reads and fills the directory in which Gitea keeps a user's repositories. It runs in Gitea's container, whose tools
# are BusyBox's. It takes the user in lower case, a branch, and "list" or "add".
set -eu
user=$1 branch=$2

# Of two settings with one name, the later wins.
root=$(sed -n '/^\[/h; /^ *ROOT *=/{G; s/^ *ROOT *= *\(.*[^ ]\) *\n\[repository\] *$/\1/p; }' "$GITEA_APP_INI" | tail -n 1)
case $root in
  /*) mkdir -p "$root/$user" && cd "$root/$user" ;;
  *) echo "app.ini has no absolute ROOT for repositories" >&2 && exit 1 ;;
esac

# list prints a line for each repository: its name, its state, and the branch's commit, tree and committer.
list() {
  for dir in *.git; do
    [ -d "$dir" ] || continue
    # Gitea marks one that is public.
    state=finished
    [ ! -e "$dir/copied-by-idpbuilder" ] || [ -e "$dir/git-daemon-export-ok" ] || state=unfinished
    printf '%s %s ' "${dir%.git}" "$state"
    git --git-dir "$dir" log -1 --format='%H %T %ce' "refs/heads/$branch" -- 2>/dev/null || echo
  done
}

# add reads a tar of repositories. Each appears whole, and never in the place of another.
add() {
  new=$(mktemp -d ../.idpbuilder-XXXXXX)
  trap 'rm -rf "$new"' EXIT
  tar -x -f - -C "$new"
  # A stream that ends between two files is no error to tar.
  [ -e "$new/end" ]
  set --
  for dir in "$new"/*.git; do
    [ -e "${dir##*/}" ] || set -- "$@" "$dir"
  done
  [ $# = 0 ] || mv "$@" .
}

"$3"
