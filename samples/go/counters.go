// Each goroutine counts in its own element of a slice. The fix pads the elements to a line.
package main

import "sync/atomic"

type Shard struct {
	_        [56 * fixed]byte
	requests int64
}

//go:noinline
func count(shards []Shard, own int, rounds int) {
	for ; rounds > 0; rounds-- {
		atomic.AddInt64(&shards[own].requests, 1)
	}
}

func main() {
	shards := make([]Shard, 8)
	run(func(rounds int) { count(shards, 0, rounds) }, func(rounds int) { count(shards, 1, rounds) })
}
