package counters

import (
	"sync/atomic"
	"testing"
)

// Two of any three neighbours share a line.
var stats [3]atomic.Int64

func count(first, second *atomic.Int64, rounds int, done chan<- bool) {
	for ; rounds > 0; rounds-- {
		first.Add(1)
		second.Add(1)
	}
	done <- true
}

func BenchmarkCounters(b *testing.B) {
	done := make(chan bool)
	go count(&stats[0], &stats[2], b.N, done)
	go count(&stats[1], &stats[1], b.N, done)
	<-done
	<-done
}
