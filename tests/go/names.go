// Each function makes locked accesses to one field. The comment on that line says what the field
// should be called, after its offset in its struct.
package main

import (
	"os"
	"sync"
	"sync/atomic"
)

type Stats struct {
	_      [0]func()
	name   string
	hits   atomic.Int64
	misses int64
	notify func()
	lock   sync.RWMutex
}

type Shard struct {
	lock  sync.Mutex
	count int64
}

type Cache struct {
	size   int
	shards []Shard
	stats  *Stats
}

type Node struct {
	Shard
	next atomic.Pointer[Node]
}

type Ring[T any] struct {
	head, tail atomic.Uint64
	items      []T
}

var totals Stats

//go:noinline
func typed(stats *Stats) {
	stats.hits.Add(1) // 16 main.Stats.hits
}

//go:noinline
func plain(stats *Stats) {
	atomic.AddInt64(&stats.misses, 1) // 24 main.Stats.misses
}

//go:noinline
func reading(stats *Stats) {
	stats.lock.RLock() // 56 main.Stats.lock
}

// The slice is spilled and reloaded around the calls, and again when the stack grows.
//
//go:noinline
func sharded(shards []Shard, own int, rounds int) {
	for ; rounds > 0; rounds-- {
		shard := &shards[own]
		shard.lock.Lock() // 0 main.Shard[].lock
		shard.count++
		shard.lock.Unlock() // 0 main.Shard[].lock
	}
}

//go:noinline
func nested(cache *Cache, own int) {
	atomic.AddInt64(&cache.shards[own].count, 1) // 8 main.Shard[].count
}

//go:noinline
func pointed(cache *Cache) {
	cache.stats.hits.Add(1) // 16 main.Stats.hits
}

//go:noinline
func embedded(node *Node) {
	atomic.AddInt64(&node.count, 1) // 8 main.Node.Shard.count
}

//go:noinline
func generic(ring *Ring[int]) {
	ring.tail.Add(1) // 8 main.Ring.tail
}

//go:noinline
func pair(stats *Stats, node *Node) (*Node, *Shard) {
	return node, &node.next.Load().Shard
}

// The second result comes in the register that held NODE, and that a C function would keep.
//
//go:noinline
func returned(stats *Stats, node *Node) {
	_, shard := pair(stats, node)
	atomic.AddInt64(&shard.count, 1) // 8 main.Shard.count
}

func main() {
	cache, node, own := new(Cache), new(Node), len(os.Args)
	typed(&totals)
	plain(&totals)
	reading(&totals)
	sharded(cache.shards, own, own)
	nested(cache, own)
	pointed(cache)
	embedded(node)
	generic(new(Ring[int]))
	returned(&totals, node)
}
