#!/bin/sh
# Makes sure that Postgres, Redis and the ACL tools are there. Bursar runs its own instances of the servers.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
PATH=$PATH:$root/.servers/bin
for versioned in /usr/lib/postgresql/*/bin; do PATH=$PATH:$versioned; done

has() { command -v "$1" >/dev/null; }
needs_postgres() { [ -z "${BURSAR_DATABASE_URL:-}${BURSAR_TEST_CONTAINERS:-}" ] && ! has initdb; }
needs_redis() { [ -z "${BURSAR_REDIS_URL:-}${BURSAR_TEST_CONTAINERS:-}" ] && ! has redis-server && ! has valkey-server; }
needs_acl() { [ "$(id -u)" = 0 ] && ! has setfacl; }

# missing POSTGRES REDIS ACL: the names, out of these three, of what has to be installed.
missing() {
  if needs_postgres; then printf ' %s' "$1"; fi
  if needs_redis; then printf ' %s' "$2"; fi
  if needs_acl; then printf ' %s' "$3"; fi
}
[ -n "$(missing a b c)" ] || exit 0

if has apt-get; then
  install="apt-get update -q && DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends$(missing postgresql redis-server acl)"
elif has dnf; then
  install="dnf install -y$(missing postgresql-server redis acl)"
else
  install=
fi

if [ -n "$install" ] && [ "$(id -u)" = 0 ]; then
  sh -c "$install"
elif has micromamba; then
  # shellcheck disable=SC2046
  micromamba create -y -p "$root/.servers" -c conda-forge $(missing postgresql redis-server '')
elif [ -n "$install" ]; then
  echo "Bursar needs Postgres and Redis. Install them with this command, then try again:" >&2
  echo "  sudo sh -c '$install'" >&2
  exit 1
else
  echo "Bursar needs Postgres and Redis. Install them with your package manager, or install micromamba, then try again." >&2
  exit 1
fi
