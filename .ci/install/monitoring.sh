#!/bin/sh
# Debian's Prometheus, which brings promtool.
set -eu
DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends prometheus
