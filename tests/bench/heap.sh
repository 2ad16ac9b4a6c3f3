#!/bin/bash
# What record --heap costs a workload. Each is run with and without it in turn, under the recorder
# both times, and timed from inside, so that neither starting nor importing counts.
# Usage: tests/bench/heap.sh [pairs | mixed_pairs | new_blocks | live_pairs | scattered_pairs | SAMPLE]...
set -euo pipefail
export LC_ALL=C
build=$(realpath "${BUILD:-build}")
runs=${RUNS:-9}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
${CC:-cc} -O2 -g -o "$scratch/heap_pairs" "$(dirname "$0")/heap_pairs.c"
cd "$scratch"

# Prints the seconds that the command after the recorder's option takes.
seconds() {
	"$build/c2cdb" record $1 --no-watch -- \
		bash -c 'TIMEFORMAT=%R; { time "$@" >/dev/null; } 2>&1' - "${@:2}" 2>/dev/null
}

median() {
	sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

# Takes a label, the target ratio and a command.
compare() {
	for _ in $(seq "$runs"); do
		echo "$(seconds '' "${@:3}") $(seconds --heap "${@:3}")"
	done >times
	printf '%-20s %8.3f %8.3f %6.2f  under %s\n' "$1" "$(cut -d' ' -f1 times | median)" \
		"$(cut -d' ' -f2 times | median)" "$(awk '{ print $2 / $1 }' times | median)" "$2"
}

# The rounds that a sample needs to run for about 0.4 s.
rounds_of() {
	seconds '' "$1" -n 5000000 | awk '{ printf "%.0f", 5000000 * 0.4 / $1 }'
}

[ $# -gt 0 ] || set -- pairs mixed_pairs new_blocks live_pairs scattered_pairs \
	$(cd "$build/samples" && ls *_fixed | sed 's/_fixed$//')
echo "record --heap: medians of $runs runs"
printf '%-20s %8s %8s %6s  %s\n' workload 'plain s' 'heap s' ratio target
for workload in "$@"; do
	case $workload in
	pairs) compare pairs 3 ./heap_pairs ;;
	mixed_pairs | live_pairs | scattered_pairs) compare "$workload" 3 ./heap_pairs "${workload%_*}" ;;
	new_blocks) compare new_blocks 3 ./heap_pairs new ;;
	*) compare "$workload" 1.05 "$build/samples/$workload" -n "$(rounds_of "$build/samples/$workload")" ;;
	esac
done
