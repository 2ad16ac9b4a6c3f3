#!/bin/bash
# Times import and report, in turn with perf c2c where there is a ratio to print.
# usage: import.sh BUILD [peer] [reports] [scale] [shapes] [hot] [output] [fleet] [live]
set -euo pipefail
build=$(realpath "$1")
shift
source=$(realpath "$(dirname "$0")")
rounds=${ROUNDS:-3}
c2cdb=$build/c2cdb
work=$(mktemp -d "$build/bench-XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"

# Runs a command, and adds "seconds MiB" to the file NAME.times.
measure() {
	local name=$1 start=$EPOCHREALTIME
	shift
	/usr/bin/time -f %M -o peak "$@" >/dev/null 2>errors || { cat errors >&2; exit 1; }
	awk "{ print $EPOCHREALTIME - $start, \$1 / 1024 }" peak >>"$name.times"
}

median() {
	cut -d' ' -f"$2" "$1.times" | sort -g | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'
}

# Prints NAME's medians under a title and, given a second name, how they compare with that one's.
show() {
	awk -v title="$2" -v s="$(median "$1" 1)" -v m="$(median "$1" 2)" \
		-v other_s="${3:+$(median "$3" 1)}" -v other_m="${3:+$(median "$3" 2)}" 'BEGIN {
		printf "  %-42s %7.2f s %7.0f MiB", title, s, m
		if (other_s > s) printf "   %.1f times as fast, 1/%.1f of the memory", other_s / s, other_m / m
		else if (other_s) printf "   %.1f times the time, %.1f times the memory", s / other_s, m / other_m
		print "" }'
}

generate() {
	rm -f ./*.db*
	"$build/tests/bench/generate" "$@" perf.data
	sync perf.data
}

import_and_report() {
	rm -f c2c.db
	measure "$1" sh -c "'$c2cdb' import && '$c2cdb' report"
}

repeat() {
	for _ in $(seq "$rounds"); do "$@"; done
}

peer_round() {
	measure perf perf c2c report --stdio --no-source
	import_and_report ours
}

peer() {
	for samples in ${SAMPLES:-1000000 5000000}; do
		rm -f ./*.times
		generate --samples "$samples" --shape "${SHAPE:-server}"
		repeat peer_round
		echo "$samples samples, $(($(stat -c %s perf.data) / 1000000)) MB; medians of $rounds"
		show perf "perf c2c report ($(perf --version))"
		show ours "import and report" perf
		echo "  the database is $((100 * $(stat -c %s c2c.db) / $(stat -c %s perf.data)))% of the perf.data"
	done
}

reports_round() {
	rm -f c2c.db
	measure import "$c2cdb" import
	local tid
	tid=$(sqlite3 c2c.db 'SELECT max(tid) FROM threads')
	measure default "$c2cdb" report
	measure doubled "$c2cdb" report --line-size 128
	measure html "$c2cdb" report --format html
	measure all "$c2cdb" report --section all
	measure thread "$c2cdb" report --tid "$tid"
	measure time "$c2cdb" report --time 0,0.5
}

reports() {
	generate
	repeat reports_round
	echo "Reports of 5 million samples, against their import; medians of $rounds"
	show default "report" import
	show doubled "report --line-size 128" import
	show html "report --format html" import
	show all "report --section all" import
	show thread "report for one thread" import
	show time "report for the first half second" import
}

# Reading the file first starts both sizes from the page cache.
scale_round() {
	for samples in 5000000 50000000; do
		ln -f $samples.data perf.data
		cat perf.data >/dev/null
		import_and_report $samples
	done
}

scale() {
	for samples in 5000000 50000000; do
		generate --samples $samples
		mv perf.data $samples.data
	done
	repeat scale_round
	rm ./*.data
	echo "Ten times the samples over the same lines; medians of $rounds"
	show 50000000 "50 million against 5: import and report" 5000000
}

report_row() {
	repeat measure "$1" "$c2cdb" report "${@:3}"
	show "$1" "$2"
}

import_row() {
	repeat import_and_report "$1"
	show "$1" "import and report: $2"
}

shapes() {
	echo "Other shapes, at 5 million samples; medians of $rounds"
	for shape in ${SHAPES:-uniform mappings processes no-rounds chains}; do
		generate --shape "$shape"
		import_row "$shape" "$shape"
	done
}

# Types KEYS into the browser, which takes each as soon as it has drawn the last one's screen.
browse_row() {
	printf %b "$3" >keys
	repeat measure "$1" sh -c "TERM=xterm LINES=24 COLUMNS=80 script -qec \"'$c2cdb' browse\" screens <keys"
	show "$1" "$2"
}

# Each of the uniform shape's lines has some 30 samples, so that nearly all are listed.
output() {
	echo "Long output; medians of $rounds"
	for lines in 5000 50000; do
		generate --shape uniform --lines $lines --samples $((30 * lines))
		"$c2cdb" import 2>/dev/null
		repeat measure csv$lines "$c2cdb" report --format csv --top 0
	done
	show csv5000 "CSV of all 5,000 lines"
	show csv50000 "CSV of all 50,000 lines" csv5000
	generate --shape mappings
	"$c2cdb" import 2>/dev/null
	report_row page "HTML with --top 0 of 100,000 mappings" --format html --top 0
	generate --shape one-line --samples 200000
	"$c2cdb" import 2>/dev/null
	browse_row start "browse: start and quit" q
	browse_row open "and open a line of 20,000 code addresses" '\rqq'
}

hot() {
	echo "All samples on one line; medians of $rounds"
	for samples in 1000000 10000000; do
		generate --shape one-line --samples $samples
		repeat measure import$samples "$c2cdb" import
		repeat measure html$samples "$c2cdb" report --format html
	done
	show import10000000 "import: 10 million against 1" import1000000
	show html10000000 "HTML: 10 million against 1" html1000000
}

fleet() {
	echo "Merging databases of 20,000 samples; medians of $rounds"
	generate --shape example
	"$c2cdb" import 2>/dev/null
	for count in 50 500; do
		mkdir $count
		for number in $(seq $count); do cp c2c.db "$count/$number.db"; done
		repeat measure merge$count "$c2cdb" report -i $count
		rm -r $count
	done
	show merge500 "500 against 50" merge50
}

live() {
	echo "Timer recordings of this machine; medians of $rounds"
	"$c2cdb" record -F 40000 --no-watch --raw perf.data -- "$build/samples/mutex_with_data" 26 2>/dev/null
	import_row ticks "$(sqlite3 c2c.db 'SELECT samples FROM recording') ticks"

	# One unit that is heavy with templates, linked in many times over.
	"${CXX:-g++}" -g -c -o unit.o "$source/heavy_unit.cpp"
	"${CXX:-g++}" -std=c++17 -O2 -g -pthread -o large $(yes unit.o | head -200) \
		"$source/../../samples/cpp_vector.cpp"
	"$c2cdb" record --raw perf.data -- ./large 2>/dev/null
	import_row large "$(($(stat -c %s large) / 1000000)) MB C++ binary"
}

[ $# -gt 0 ] || set -- peer reports scale shapes hot output fleet live
for part in "$@"; do "$part"; done
