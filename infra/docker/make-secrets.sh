#!/bin/sh
# Fills the secrets volume on the first start. Each file can be read by root and by the one group that needs it.
set -eu
cd /run/bursar
umask 077
backends=864 every_service=865 redis=866

random() { od -An -N32 -tx1 /dev/urandom | tr -d ' \n'; }

# keep FILE GROUP TEXT
keep() {
  [ ! -e "$1" ] || return 0
  printf '%s\n' "$3" >"$1.new"
  chown "0:$2" "$1.new"
  chmod 640 "$1.new"
  sync "$1.new"
  mv "$1.new" "$1"
}

keep postgres.password 0 "$(random)"
keep redis.password 0 "$(random)"
keep service.secret $every_service "$(random)"
keep admin.token $backends "$(random)"
keep database.url $backends "postgresql://bursar:$(cat postgres.password)@postgres/bursar"
keep redis.url $backends "redis://:$(cat redis.password)@redis"
keep redis.conf $redis "requirepass $(cat redis.password)
appendonly yes
maxmemory-policy noeviction"
