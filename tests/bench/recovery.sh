#!/bin/sh
# Usage: recovery.sh [sqlite | xz | postgresql]...
# Records Debian's stripped programs with the timer source, and prints the share of the ticks after
# a memory access that got an address. c2cdb-timer(7) has the figures. KEEP=DIR keeps the files.
set -eu
source=$(realpath "$(dirname "$0")/../..")
c2cdb=$(realpath "${BUILD:-build}/c2cdb")
keep=${KEEP:+$(realpath "$KEEP")}
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill -INT "$server"; wait; }; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
cd "$scratch"

record() {
	"$c2cdb" record --source timer -o "${keep:-.}/$name.db" --raw "${keep:-.}/$name.data" "$@" \
		>/dev/null 2>log || { cat log >&2; exit 1; }
}

sqlite_record() {
	record -- sqlite3 -init /dev/null :memory: <"$source/tests/ticks/group_by.sql"
}

# Machine code, in blocks small enough to keep both threads at work.
xz_record() {
	cat /usr/bin/* 2>/dev/null | head -c 24M >input
	record -- xz -T2 --block-size=4MiB -c input
}

postgresql_record() {
	PATH=$(echo /usr/lib/postgresql/*/bin | tr ' ' :):$PATH
	export PGHOST="$scratch" PGPORT=5432 PGUSER=bench PGDATABASE=postgres
	unprivileged=
	if [ "$(id -u)" = 0 ]; then
		unprivileged='setpriv --reuid nobody --regid nogroup --clear-groups'
		chown nobody .
	fi
	$unprivileged initdb -N -A trust -U bench data >/dev/null
	$unprivileged postgres -D data -k "$scratch" -c listen_addresses= -c fsync=off 2>server.log &
	server=$!
	until pg_isready -q; do
		kill -0 "$server" || { cat server.log >&2; exit 1; }
		sleep 0.1
	done
	pgbench -iq -s 5 2>/dev/null
	pgbench -c 4 -j 2 -T 6 >/dev/null 2>&1 &
	client=$!
	record --duration 5 -p "$server"
	wait "$client"
}

[ $# -gt 0 ] || set -- sqlite xz postgresql
for name in "$@"; do
	case $name in
	sqlite | xz | postgresql) "${name}_record" ;;
	*) echo "usage: $0 [sqlite | xz | postgresql]..." >&2 && exit 2 ;;
	esac
	"$c2cdb" report -i "${keep:-.}/$name.db" --format json >report.json
	sqlite3 -init /dev/null "${keep:-.}/$name.db" "SELECT
		format('%-10s %6d ticks, %.1f%% of the addresses recovered, %s', '$name', samples,
		       recovered_percent, CAST(readfile('report.json') AS TEXT) ->> 'outcome')
		FROM recording"
done
