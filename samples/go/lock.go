// Two goroutines need one mutex for every deposit. The fix gives each an account of its own.
package main

import "sync"

type Account struct {
	lock    sync.Mutex
	balance int64
	_       [112]byte
}

var accounts [2]Account

//go:noinline
func deposit(account *Account, rounds int) {
	for ; rounds > 0; rounds-- {
		account.lock.Lock()
		account.balance++
		account.lock.Unlock()
	}
}

func main() {
	run(func(rounds int) { deposit(&accounts[0], rounds) },
		func(rounds int) { deposit(&accounts[fixed], rounds) })
}
