#!/bin/bash
# Does what Bursar relies on in the official image's entry point: on a first start, a password-protected role and database.
set -eu
as_postgres=(setpriv --reuid=postgres --regid=postgres --init-groups)
password=${POSTGRES_PASSWORD:-$(cat "$POSTGRES_PASSWORD_FILE")}
install -d -o postgres -m 700 "$PGDATA" /run/postgresql
if [[ ! -e $PGDATA/PG_VERSION ]]; then
  "${as_postgres[@]}" bash -c 'initdb --no-sync -U "$0" -E UTF8 --locale=C --auth-local=trust --pwfile=<(echo "$1")' "$POSTGRES_USER" "$password"
  echo "create database ${POSTGRES_DB:-$POSTGRES_USER}" | "${as_postgres[@]}" postgres --single postgres
  echo 'host all all all scram-sha-256' >>"$PGDATA/pg_hba.conf"
  echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
fi
exec "${as_postgres[@]}" "$@"
