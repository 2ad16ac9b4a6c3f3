// Behaves as main.c does, for the twin that ends the program's name.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

type Shard struct {
	lock  sync.Mutex
	count int64
}

type Table struct {
	weights [16]int64
}

// How many elements lie between the two workers' own: 16 puts them two lines apart or more.
var twin, gap = filepath.Ext(os.Args[0]), 16

//go:noinline
func add(slots []atomic.Int64, own int, rounds int) {
	for ; rounds > 0; rounds-- {
		slots[own].Add(1)
	}
}

//go:noinline
func count(shards []Shard, own int, rounds int) {
	for ; rounds > 0; rounds-- {
		shard := &shards[own]
		shard.lock.Lock()
		shard.count++
		shard.lock.Unlock()
	}
}

// A worker puts one in before it takes one out, so it never waits for room or for an item.
//
//go:noinline
func exchange(pool chan int, rounds int) {
	for ; rounds > 0; rounds-- {
		pool <- rounds
		<-pool
	}
}

//go:noinline
func weigh(table *Table, rounds int) (sum int64) {
	for ; rounds > 0; rounds-- {
		sum = sum*31 + table.weights[rounds&15]
	}
	return sum
}

// The element of a worker that has its own in every twin.
func neighbour(worker int) int {
	if twin == ".shared" {
		return worker
	}
	return worker * gap
}

// The element of a worker that has its own only in the unshared twin.
func common(worker int) int {
	if twin == ".unshared" {
		return worker * gap
	}
	return 0
}

type workload struct {
	name, expected, twins string
	rounds                int
	work                  func(worker int, rounds int)
}

func workloads() []workload {
	slots, shards, tables := make([]atomic.Int64, 64), make([]Shard, 64), make([]Table, 64)
	pools := make([]chan int, 64)
	for index := range pools {
		pools[index] = make(chan int, 20)
	}
	return []workload{
		{"go_slots", "false", "split", 100e6, func(w, n int) { add(slots, neighbour(w), n) }},
		{"go_mutex_shards", "false", "split", 50e6, func(w, n int) { count(shards, neighbour(w), n) }},
		{"go_mutex", "true", "unshared", 50e6, func(w, n int) { count(shards, common(w), n) }},
		{"go_channel", "true", "unshared", 10e6, func(w, n int) { exchange(pools[common(w)], n) }},
		{"go_table", "clean", "unshared", 1e9, func(w, n int) { weigh(&tables[common(w)], n) }},
	}
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func (each workload) measure(thousandths int) {
	before, start := cpuSeconds(), time.Now()
	var running sync.WaitGroup
	for worker := 0; worker < 2; worker++ {
		running.Add(1)
		go func(worker int) {
			defer running.Done()
			each.work(worker, each.rounds/1000*thousandths)
		}(worker)
	}
	running.Wait()
	fmt.Printf(`{"expected": "%s", "first": "0", "end": "0", "cpu_seconds": %f, "seconds": %f}`+"\n",
		each.expected, cpuSeconds()-before, time.Since(start).Seconds())
}

func main() {
	for _, each := range workloads() {
		if len(os.Args) == 1 {
			fmt.Println(each.name, each.twins)
		} else if len(os.Args) == 3 && os.Args[1] == each.name {
			thousandths, err := strconv.Atoi(os.Args[2])
			if err != nil {
				log.Fatal(err)
			}
			each.measure(thousandths)
			return
		}
	}
	if len(os.Args) > 1 {
		log.Fatal("give a workload's name and thousandths, or nothing for a list")
	}
}
