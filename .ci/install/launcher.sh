#!/bin/sh
# What the confinement tests and the deploy suite need.
set -eu
DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
  e2fsprogs docker.io iptables iproute2 mmdebstrap systemd
# Debian 12 has neither Compose v2 nor Node 24.
[ -x /opt/bursar-deploy/node/bin/node ] || micromamba create -qy -p /opt/bursar-deploy/node -c conda-forge nodejs=24
[ -d /opt/bursar-deploy/compose ] || micromamba create -qy -p /opt/bursar-deploy/compose -c conda-forge docker-compose
