#!/bin/sh
# Measures the timer source on an otherwise idle machine; README.md beside it has the figures.
#
#   timer.sh rate [HZ...]         ticks for each second of CPU time, against -F
#   timer.sh aliasing [RUNS]      the share found for a function that takes 30% of a 1 ms cycle
#   timer.sh slowdown [PAIRS [RECORD_OPTION...]]   a fixed job's time, recorded against plain
#
# Without arguments it does all three. SAMPLE names the job of slowdown.
set -eu
build=$(realpath "${BUILD:-build}")
subject=$build/tests/record/subject
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

record() {
	"$build/c2cdb" record --source timer "$@" 2>log || { cat log >&2; exit 1; }
}

# The subject stops by its own CPU clock. It runs for 300 ticks, and at least 2 s.
rate() {
	[ $# -gt 0 ] || set -- 10 100 1000 10000
	for hz in "$@"; do
		ms=$((hz < 150 ? 300000 / hz : 2000))
		record -F "$hz" -- "$subject" compute "$ms"
		sqlite3 c2c.db "SELECT printf('-F %-5d delivered %.1f Hz (%+.1f%%)', $hz, hz,
			100 * hz / $hz - 100)
			FROM (SELECT count(*) * 1000.0 / $ms AS hz FROM samples WHERE kind = 'tick')"
	done
}

aliasing() {
	printf 'share of a 30%% function at -F 1000:'
	for _ in $(seq "${1:-10}"); do
		record -F 1000 -- "$subject" periodic 1000
		printf ' %s' "$(sqlite3 c2c.db "SELECT printf('%.1f%%', 100 * avg(function = 'short_part'))
			FROM samples WHERE kind = 'tick' AND function LIKE '%_part'")"
	done
	echo
}

# Two busy threads, by default with nothing shared, timed from inside so that the import does not count.
slowdown() {
	pairs=${1:-21} sample=${SAMPLE:-false_sharing_fixed}
	[ $# -eq 0 ] || shift
	job='start=$(date +%s%N); "$0" -n 200000000; echo $(($(date +%s%N) - start))'
	for _ in $(seq "$pairs"); do
		plain=$(sh -c "$job" "$build/samples/$sample")
		recorded=$(record "$@" -- sh -c "$job" "$build/samples/$sample")
		echo "$plain $recorded"
	done | awk '{ print 100 * $2 / $1 - 100 }' | sort -g | awk -v sample="$sample" -v options="$*" '
		{ percent[NR] = $1 }
		END {
			printf "slowdown of %s with %s: median %+.1f%% of %d pairs (quartiles %+.1f%%, %+.1f%%)\n",
				sample, options ? options : "the defaults", percent[int((NR + 1) / 2)], NR,
				percent[int((NR + 3) / 4)], percent[int((3 * NR + 3) / 4)]
		}'
}

case ${1:-all} in
rate | aliasing | slowdown) "$@" ;;
all) rate && aliasing && slowdown && slowdown 21 -g && SAMPLE=false_sharing slowdown ;;
*) echo "usage: $0 [rate | aliasing | slowdown]" >&2 && exit 2 ;;
esac
