#!/bin/sh
# What the browser tests need.
set -eu
command -v chromium >/dev/null || apt-get install -y --no-install-recommends chromium fonts-dejavu-core
