#!/bin/sh
# Runs PostgreSQL in a scratch folder, on loopback, for the user stayline with the password secret.
# Usage: postgres.sh start FOLDER PORT | stop FOLDER | crash FOLDER | sql FOLDER PORT DATABASE STATEMENT | check
set -eu

for bin in /usr/lib/postgresql/*/bin; do PATH=$PATH:$bin; done
command -v pg_ctl >/dev/null || { echo 'PostgreSQL is not installed: apt install postgresql' >&2 && exit 1; }
[ "$1" != check ] || exit 0
folder=$2

# The server refuses to run as root. The fault run's namespace has no other user, so there root takes another number.
is_root() { [ "$(id -u)" = 0 ] && [ -z "${FAULTS:-}" ]; }
as_owner() {
  if is_root; then
    (cd / && setpriv --reuid=postgres --regid=postgres --clear-groups "$@")
  else
    ${FAULTS:+unshare --map-user=1 --map-group=1} "$@"
  fi
}

case $1 in
  start)
    if [ ! -d "$folder/data" ]; then
      mkdir -p "$folder" && echo secret >"$folder/password"
      if is_root; then chown -R postgres "$folder"; fi
      as_owner initdb --no-sync -D "$folder/data" -U stayline --pwfile "$folder/password" -A scram-sha-256 -E UTF8 --locale C >/dev/null
    fi
    as_owner pg_ctl -s -w -D "$folder/data" -l "$folder/log" -o "-h 127.0.0.1 -p $3 -k ''" start
    ;;
  stop) as_owner pg_ctl -s -w -D "$folder/data" -m fast stop ;;
  crash) as_owner pg_ctl -s -w -D "$folder/data" -m immediate stop ;;
  sql) PGPASSWORD=secret psql -X -q -A -t -h 127.0.0.1 -p "$3" -U stayline -d "$4" -c "$5" ;;
esac
