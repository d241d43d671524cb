#!/usr/bin/env bash
# Posts comment.md on the pull request, or writes it over what an earlier run has posted.
set -euo pipefail

issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
marker="<!-- idpbuilder: $(jq -rn --arg name "$INPUT_COMMENT" '$name | @uri | gsub("-"; "%2D")') -->"
answer=$(mktemp "$RUNNER_TEMP/answer.XXXXXX")
request=$(mktemp "$RUNNER_TEMP/request.XXXXXX")

# call METHOD URL FLAG... sets status. The token is in no process's arguments.
call() {
  status=$(printf 'Authorization: Bearer %s\n' "$INPUT_TOKEN" |
    curl -sS --max-time 60 -o "$answer" -w '%{http_code}' -H @- -H 'Accept: application/vnd.github+json' -X "$@") || true
  [[ $status == 2* ]]
}

give_up() {
  # The token of a pull request from a fork may only read, which is no fault of the change.
  if [ "$status" = 403 ]; then
    echo "::warning::The token may not comment, so the report is only in the job's summary." \
      "Outside a fork, give the job the permission pull-requests: write."
    exit 0
  fi
  echo "::error::GitHub answered $status when asked to $1"
  exit 1
}

# Anyone can copy the marker, so the comment must also be this token's. That of a workflow or an app has no user.
login=
if call GET "$GITHUB_API_URL/user" --retry 2; then login=$(jq -r .login "$answer"); fi

id=
for ((page = 1; page <= 100; page++)); do
  call GET "$issues/$PULL_REQUEST/comments?per_page=100&page=$page" --retry 2 || give_up "list the comments"
  id=$(jq -r --arg marker "$marker" --arg login "$login" '
    map(select((.body // "" | startswith($marker)) and
      (if $login == "" then .user.type == "Bot" else .user.login == $login end)))[0].id // empty' "$answer")
  if [ -n "$id" ] || [ "$(jq length "$answer")" -lt 100 ]; then break; fi
done

jq -Rs --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$REPORTS/comment.md" >"$request"
body=(-H 'Content-Type: application/json' --data-binary "@$request")
if [ -n "$id" ]; then
  call PATCH "$issues/comments/$id" "${body[@]}" --retry 2 && exit
  [ "$status" = 404 ] || give_up "update the comment" # or else it has just been deleted
fi
# This is not tried again, which could post it twice.
call POST "$issues/$PULL_REQUEST/comments" "${body[@]}" || give_up "post the comment"
