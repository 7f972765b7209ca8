#!/bin/sh
# What the confinement tests and the deploy suite need.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
cache=/var/cache/bursar-test-deploy
DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
  curl docker.io e2fsprogs iproute2 iptables mmdebstrap systemd
mkdir -p $cache

# Debian 12 has neither Compose v2 nor Node 26.
[ -d $cache/compose ] || micromamba create -qy -p $cache/compose -c conda-forge docker-compose
[ -d $cache/node ] || micromamba create -qy -p $cache/node -c conda-forge nodejs=26

# Only unpacked: the package would also give this host services.
if [ ! -d $cache/nspawn ]; then
  (cd $cache && apt-get download -qq systemd-container && dpkg-deb -x systemd-container_*.deb nspawn && rm ./*.deb)
fi

# No image can be pulled, so one Debian tree stands in for those of Node, Postgres and Redis. The test's Docker engine
# has no network, so the tree also holds the packages that the Dockerfile installs, and npm's cache of the lockfile.
# The same tree is booted to run the systemd units.
if [ ! -e $cache/debian/lib/systemd/systemd ]; then
  rm -rf $cache/debian $cache/debian.new $cache/package-lock.json
  mmdebstrap --quiet --variant=apt --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    --include=acl,btrfs-progs,e2fsprogs,mount,passwd,postgresql,postgresql-client,redis-server,xfsprogs \
    --include=curl,dbus,libnss-extrausers,openssl,systemd-sysv \
    bookworm $cache/debian.new
  : >$cache/debian.new/etc/apt/sources.list
  rm -rf $cache/debian.new/var/lib/postgresql/* $cache/debian.new/usr/lib/*/libLLVM* $cache/debian.new/usr/lib/*/libz3*
  mkdir -p $cache/debian.new/opt/node
  cp -a $cache/node/bin $cache/node/lib $cache/debian.new/opt/node
  mv $cache/debian.new $cache/debian
fi
if ! cmp -s "$root/package-lock.json" $cache/package-lock.json; then
  work=$(mktemp -d)
  cp "$root/package.json" "$root/package-lock.json" "$root/.npmrc" "$work"
  (cd "$work" && npm ci --ignore-scripts --no-audit --cache $cache/debian/opt/npm-cache)
  rm -rf "$work"
  cp "$root/package-lock.json" $cache
fi
