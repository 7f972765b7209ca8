#!/usr/bin/env bash
# What the whole-system tests call besides Postgres and Redis, which `npm run setup` installs.
set -euo pipefail
apt-get install -qy --no-install-recommends curl git iproute2 jq libnss-extrausers munge openssl pamtester procps systemd wrk
