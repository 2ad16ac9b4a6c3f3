// Runs a sample's workers side by side, for SECONDS or "-n ROUNDS". A sample is built from its own
// file, this one, and twin_plain.go or twin_fixed.go.
package main

import (
	"flag"
	"log"
	"math"
	"strconv"
	"sync"
	"time"
)

const batchRounds = 10000

func run(workers ...func(rounds int)) {
	rounds := flag.Int("n", math.MaxInt, "stop after this many rounds")
	flag.Parse()
	seconds := 1.0
	if *rounds != math.MaxInt {
		seconds = math.Inf(1)
	} else if flag.NArg() > 0 {
		var err error
		if seconds, err = strconv.ParseFloat(flag.Arg(0), 64); err != nil {
			log.Fatal(err)
		}
	}
	var running sync.WaitGroup
	for _, work := range workers {
		running.Add(1)
		go func(work func(int)) {
			defer running.Done()
			began := time.Now()
			for left := *rounds; left > 0 && time.Since(began).Seconds() < seconds; left -= batchRounds {
				if left < batchRounds {
					work(left)
				} else {
					work(batchRounds)
				}
			}
		}(work)
	}
	running.Wait()
}
