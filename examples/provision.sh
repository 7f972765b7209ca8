#!/bin/sh
# Provisions a course with plain curl. Running it again changes nothing.
#   BURSAR_URL=http://127.0.0.1:8640 BURSAR_TOKEN_FILE=provisioner.token sh provision.sh aml course.yaml roster.csv
set -eu
tag=$1 definition=$2 roster=$3

# The token goes in through standard input, so that it never shows in the process list.
api() {
  method=$1 path=$2
  shift 2
  sed 's/^/Authorization: Bearer /' "$BURSAR_TOKEN_FILE" |
    curl --silent --show-error --fail-with-body --retry 3 --header @- --write-out '\n' --request "$method" "$BURSAR_URL$path" "$@"
}

if api GET "/v1/courses/$tag" 2>/dev/null | grep -Eq '"state":"(active|suspended)"'; then
  api PUT "/v1/courses/$tag" --header 'Content-Type: application/yaml' --data-binary "@$definition"
else
  api POST /v1/courses --header 'Content-Type: application/yaml' --data-binary "@$definition"
fi
api POST "/v1/courses/$tag/roster" --data-binary "@$roster"
api GET "/v1/courses/$tag/members?limit=1000"
