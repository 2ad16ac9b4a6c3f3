// Two goroutines count in neighbouring fields of a struct. The fix pads the first to a line.
package main

import "sync/atomic"

type Stats struct {
	hits   atomic.Int64
	_      [56 * fixed]byte
	misses atomic.Int64
}

func (stats *Stats) hit(rounds int) {
	for ; rounds > 0; rounds-- {
		stats.hits.Add(1)
	}
}

func (stats *Stats) miss(rounds int) {
	for ; rounds > 0; rounds-- {
		stats.misses.Add(1)
	}
}

func main() {
	stats := new(Stats)
	run(stats.hit, stats.miss)
}
