#!/bin/sh
# Installs and builds all that Bursar needs from a checkout. It is quick when there is nothing to do.
set -eu
cd "$(dirname "$0")/.."

# npm writes this file last, so it is newer than the lockfile only after a whole install.
if [ ! -e node_modules/.package-lock.json ] || [ package-lock.json -nt node_modules/.package-lock.json ]; then
  npm ci --include=dev --ignore-scripts
fi
npm run --silent build
sh infra/install-servers.sh
