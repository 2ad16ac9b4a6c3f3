// Two workers need one spin lock for every deposit. The fix gives each an account of its own.
// @ts-check
'use strict';

const { run, fixed } = require('./workload.js');

/** @type {function(Int32Array, number, number): void} */
function deposit(accounts, lock, rounds) {
  while (rounds--) {
    while (Atomics.compareExchange(accounts, lock, 0, 1));
    accounts[lock + 1]++;
    Atomics.store(accounts, lock, 0);
  }
}

run((slots, rounds) => deposit(slots, 32, rounds),
    (slots, rounds) => deposit(slots, fixed ? 96 : 32, rounds));
