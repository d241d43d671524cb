# shellcheck shell=bash
# A recipe is recipes/NAME.sh, with its files in recipes/NAME/. It defines build, and declares:
#
#   requires NAME...            recipes to build first
#   reads PATH...               further files that its result depends on
#   stands_in KIND REF VERSION  the published image, chart or package (KIND) that it stands in
#                               for, and the version of the program that it really holds
#
# done/NAME holds a digest of all that went into the last build.

# recipe NAME loads a recipe. Call it in a subshell.
recipe() {
  LC_COLLATE=C # the order of files is part of the digest
  RECIPE=$1 FILES=$HERE/recipes/$1 WORK=$DIR/work/$1
  REQUIRES=() READS=() STANDS_IN=
  # shellcheck disable=SC1090
  . "$FILES.sh"
}

requires() { REQUIRES+=("$@"); }
reads() { READS+=("$@"); }
stands_in() { STANDS_IN+=$1$'\t'$2$'\t'$3$'\t'$RECIPE$'\n'; }

stand_ins() {
  local file
  for file in "$HERE"/recipes/*.sh; do
    file=${file##*/}
    (recipe "${file%.sh}" && printf %s "$STANDS_IN")
  done
}

# digest sums the loaded recipe, its files and the marks of those it requires.
digest() {
  local file files=()
  for file in "$FILES.sh" "$FILES"/* "${READS[@]}" "${REQUIRES[@]/#/$DIR/done/}"; do
    if [ -f "$file" ]; then files+=("$file"); fi
  done
  cat "${files[@]}" | sha256sum
}

built() { [ -f "$DIR/done/$RECIPE" ] && [ "$(<"$DIR/done/$RECIPE")" = "$(digest)" ]; }

# current NAME... tells whether these recipes, and all that they require, need no building.
current() {
  local name
  for name; do
    (recipe "$name" && built && current "${REQUIRES[@]}") || return 1
  done
}

# ensure NAME builds a recipe, after those it requires, unless its mark is current.
ensure() (
  recipe "$1"
  for name in "${REQUIRES[@]}"; do ensure "$name"; done
  built && return
  log "building $1"
  local mark start=$SECONDS
  mark=$(digest)
  rm -rf "$DIR/done/$1" "$WORK"
  mkdir -p "$WORK"
  cd "$WORK" || exit
  shopt -s inherit_errexit
  umask 022
  build >&2
  rm -rf "$WORK"
  echo "$mark" >"$DIR/done/$1"
  log "built $1 in $((SECONDS - start)) s"
)

# lock lets one command build at a time. It holds descriptor 9 until that command ends.
lock() {
  exec 9>"$DIR/run/build.lock"
  flock -n 9 || { log "waiting for another build" && flock 9; }
}
