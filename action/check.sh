#!/usr/bin/env bash
# Runs validate, diff and test, and writes what they say as comment.md. It fails if one of them does.
set -eo pipefail

die() { echo "::error::$1" && exit 1; }

read -rd '' -a commands <<<"${INPUT_COMMANDS//,/ }" || true
[ ${#commands[@]} -gt 0 ] || die "the input commands is empty: name validate, diff or test"
for command in "${commands[@]}"; do
  [[ $command =~ ^(validate|diff|test)$ ]] || die "the input commands may name only validate, diff and test"
done
for text in "$INPUT_ARGS" "$INPUT_VALIDATE_ARGS" "$INPUT_DIFF_ARGS" "$INPUT_TEST_ARGS"; do
  xargs true <<<"$text" || die "a quote in an input of flags is not closed"
done

base=${INPUT_BASE:-${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF...}}
reports=$(mktemp -d "$RUNNER_TEMP/idpbuilder-reports.XXXXXX")
sections=$reports/sections.md
verdicts=
failed=
touch "$sections"

wanted() { [[ " ${commands[*]} " == *" $1 "* ]]; }
verdict() { verdicts="${verdicts:+$verdicts, }\`$1\` $2"; }

# run COMMAND INPUT FLAG... adds the flags of the inputs, and keeps both streams beside the reports.
run() {
  local command=$1 input=$2 word words=() status=0 pause
  shift 2
  while IFS= read -rd '' word; do
    [ -z "$word" ] || words+=("$word")
  done < <(printf '%s\n' "$INPUT_ARGS" "$input" | xargs printf '%s\0')
  # The runner must not take a line of a manifest or of a pod's log for a command.
  pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
  echo "::group::idpbuilder $command"
  echo "::stop-commands::$pause"
  idpbuilder "$command" "$@" "${words[@]}" 2>&1 >"$reports/$command.out" | tee "$reports/$command.err" || status=$?
  cat "$reports/$command.out"
  printf '\n::%s::\n::endgroup::\n' "$pause"
  if [ $status = 0 ]; then
    verdict "$command" passed
  else
    verdict "$command" '**failed**'
    failed=1
    echo "::error::idpbuilder $command failed with exit code $status"
  fi
}

# quote TITLE BYTES adds its input as a block of code, if it has any. No text can end one that is indented.
quote() {
  tr -d '\r\000' | LC_ALL=C awk -v title="$1" -v room="$2" '
    !NF && !begun { next }
    !begun++ { printf "\n### %s\n\n", title }
    (room -= length($0) + 5) < 0 { cut++; next }
    { print "    " $0 }
    END { if (cut) printf "\n%d more lines are in the log of the run.\n", cut }' >>"$sections"
}

error_of() { sed -n '/^error: /,$p' "$reports/$1.err"; }

# A comment holds 65,536 characters, which the parts share.
if wanted validate; then
  run validate "$INPUT_VALIDATE_ARGS"
  sed '/^note: using /d' "$reports/validate.err" "$reports/validate.out" | quote Validation 6000
fi
invalid=$failed

if wanted diff && [ -z "$base" ]; then
  verdict diff 'was skipped, with no base'
elif wanted diff; then
  run diff "$INPUT_DIFF_ARGS" --base "$base" --max-size 40000 \
    --report "$reports/diff.md" --report "$reports/diff.json" --report "$reports/diff.html"
  if [ -s "$reports/diff.json" ]; then
    jq -r '"changed=\(.changed)", "dangers=\(.dangers | length)"' "$reports/diff.json" >>"$GITHUB_OUTPUT"
  else
    error_of diff | quote Changes 6000
  fi
fi

if wanted test && [ -n "$invalid" ]; then
  verdict test 'was skipped'
elif wanted test; then
  run test "$INPUT_TEST_ARGS" ${base:+--from "$base"} --junit "$reports/junit.xml" --bundle "$reports/bundle"
  { error_of test && cat "$reports/test.out"; } | quote Tests 16000
fi

{
  echo "## idpbuilder"
  echo
  echo "At $HEAD_SHA: $verdicts. [The run]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID) has the log."
  cat "$sections"
  if [ -s "$reports/diff.md" ]; then echo && cat "$reports/diff.md"; fi
} >"$reports/comment.md"
rm "$sections"
cat "$reports/comment.md" >>"$GITHUB_STEP_SUMMARY"
echo "reports=$reports" >>"$GITHUB_OUTPUT"
[ -z "$failed" ]
