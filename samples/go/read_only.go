// Two goroutines read the same settings, which nobody writes. There is nothing to fix.
package main

import "sync/atomic"

type Settings struct {
	limit, timeout atomic.Int64
}

var settings [2]Settings

//go:noinline
func serve(settings *Settings, rounds int) (sum int64) {
	for ; rounds > 0; rounds-- {
		sum = sum*31 + settings.limit.Load() + settings.timeout.Load()
	}
	return sum
}

func main() {
	run(func(rounds int) { serve(&settings[0], rounds) },
		func(rounds int) { serve(&settings[fixed], rounds) })
}
