#!/bin/sh
# npm's `prepare` step. A global install from git runs it without the build tools, so they are fetched first.
set -eu
[ -e node_modules/.bin/esbuild ] || npm ci --global=false --prefix . --include=dev --ignore-scripts
npm run --silent build
