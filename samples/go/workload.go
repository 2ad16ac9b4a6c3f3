// Runs a sample's workers side by side, for SECONDS or "-n ROUNDS". A sample is built from its own
// file, this one, and twin_plain.go or twin_fixed.go.
package main

import (
	"flag"
	"log"
	"math"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"
	"unsafe"
)

const batchRounds = 10000

// Keeps the goroutine on the given one of the allowed CPUs: left alone, two can share one for long.
func pin(number int) {
	runtime.LockOSThread()
	var allowed, chosen [128]byte
	syscall.RawSyscall(syscall.SYS_SCHED_GETAFFINITY, 0, 128, uintptr(unsafe.Pointer(&allowed)))
	for cpu := 0; cpu < 8*len(allowed); cpu++ {
		if bit := byte(1) << (cpu % 8); allowed[cpu/8]&bit != 0 {
			if number == 0 {
				chosen[cpu/8] = bit
				syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, 0, 128, uintptr(unsafe.Pointer(&chosen)))
			}
			number--
		}
	}
}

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
	for number, work := range workers {
		running.Add(1)
		go func(number int, work func(int)) {
			defer running.Done()
			pin(number)
			began := time.Now()
			for left := *rounds; left > 0 && time.Since(began).Seconds() < seconds; left -= batchRounds {
				if left < batchRounds {
					work(left)
				} else {
					work(batchRounds)
				}
			}
		}(number, work)
	}
	running.Wait()
}
