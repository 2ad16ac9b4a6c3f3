#!/bin/sh
# The throughput that servers keep under the default recording; README.md beside it has the figures.
#
#   servers.sh postgres [PAIRS [RECORD_OPTION...]]   pgbench -S; only the server is recorded
#   servers.sh both [PAIRS [RECORD_OPTION...]]       the same, with pgbench recorded too
#   servers.sh echo [PAIRS [RECORD_OPTION...]]       a byte sent back to an unrecorded client
#
# Without arguments it does all three. SECONDS_EACH is the length of a run of pgbench.
set -eu
build=$(realpath "${BUILD:-build}")
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; wait; rm -rf "$scratch"' EXIT
cd "$scratch"
chmod 777 .

PATH=$(echo /usr/lib/postgresql/*/bin | tr ' ' :):$PATH
export PGHOST="$scratch" PGPORT=5432 PGUSER=bench PGDATABASE=postgres
# PostgreSQL refuses to run as root.
user=$([ "$(id -u)" != 0 ] || echo setpriv --reuid=65534 --regid=65534 --clear-groups)
start="$user postgres -D data -k $scratch -c listen_addresses= -c fsync=off 2>>server.log &
	server=\$!; timeout 20 sh -c 'until pg_isready -q; do sleep 0.02; done'"
stop='kill -INT $server; wait $server; server='
client="pgbench -n -S -M prepared -c 4 -j 2 -T ${SECONDS_EACH:-5} | awk '/^tps/ { print \$3 }'"

record() {
	"$build/c2cdb" record --source timer "$@" 2>log || { cat log >&2; exit 1; }
}

database_create() {
	[ ! -d data ] || return 0
	$user initdb -N -A trust -U bench data >/dev/null
	eval "$start"
	pgbench -iq 2>/dev/null
	eval "$stop"
}

# JOB prints a throughput. The order within a pair alternates, so that a drift favours neither.
compare() {
	what=$1 job=$2 pairs=$3
	shift 3
	for pair in $(seq "$pairs"); do
		[ $((pair % 2)) = 0 ] || plain=$(sh -c "$job")
		recorded=$(record ${server:+-p "$server"} "$@" -- sh -c "$job")
		[ $((pair % 2)) = 1 ] || plain=$(sh -c "$job")
		echo "$plain $recorded"
	done >pairs
	awk '{ print 100 * $2 / $1, $1 }' pairs | sort -g | awk -v what="$what" '
		{ kept[NR] = $1; plain += $2 }
		END {
			printf "%s keeps %.1f%% of %.0f a second: median of %d pairs (quartiles %.1f%%, %.1f%%)\n",
				what, kept[int((NR + 1) / 2)], plain / NR, NR,
				kept[int((NR + 3) / 4)], kept[int((3 * NR + 3) / 4)]
		}'
}

bench_postgres() {
	database_create
	eval "$start"
	compare "PostgreSQL with an unrecorded client" "$client" "$@"
	eval "$stop"
}

bench_both() {
	database_create
	compare "PostgreSQL with its client recorded" "$start; $client; $stop" "$@"
}

# Both ends are pinned, since sharing a CPU or not changes the rate more than recording does.
bench_echo() {
	taskset -c 0 "$build/tests/bench/echo" serve echo.socket &
	server=$!
	timeout 20 sh -c 'until [ -S echo.socket ]; do sleep 0.02; done'
	ask="'$build/tests/bench/echo' ask echo.socket 500"
	compare "The echo server on its client's CPU" "taskset -c 0 $ask" "$@"
	compare "The echo server on a CPU of its own" "taskset -c 1 $ask" "$@"
	kill "$server"
	server=
}

part=${1:-all} pairs=${2:-11}
shift $(($# < 2 ? $# : 2))
case $part in
postgres | both | echo) "bench_$part" "$pairs" "$@" ;;
all) bench_postgres "$pairs" "$@" && bench_both "$pairs" "$@" && bench_echo "$pairs" "$@" ;;
*) echo "usage: $0 [postgres | both | echo]" >&2 && exit 2 ;;
esac
