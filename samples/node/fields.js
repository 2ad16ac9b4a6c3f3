// Two workers count in neighbouring slots of shared memory. The fix moves one to another line.
// @ts-check
'use strict';

const { run, fixed } = require('./workload.js');

const HITS = 32;
const MISSES = HITS + (fixed ? 32 : 1);

/** @type {function(Int32Array, number): void} */
function hit(stats, rounds) {
  while (rounds--) Atomics.add(stats, HITS, 1);
}

/** @type {function(Int32Array, number): void} */
function miss(stats, rounds) {
  while (rounds--) Atomics.add(stats, MISSES, 1);
}

run(hit, miss);
