// Runs a sample's workers side by side, for SECONDS or "-n ROUNDS". With FIXED=1 in the environment
// a sample is its own fixed twin.
// @ts-check
'use strict';

const { Worker, isMainThread, workerData } = require('node:worker_threads');

const BATCH_ROUNDS = 10000;

/**
 * Each worker gets the same memory, whose slots start as zeroes.
 * @param {...function(Int32Array, number): unknown} workers
 */
function run(...workers) {
  if (isMainThread) {
    const [first = '1', second] = process.argv.slice(2);
    const seconds = first === '-n' ? Infinity : Number(first);
    const rounds = first === '-n' ? Number(second) : Infinity;
    // As large as this it starts at a page, and has no neighbours.
    const memory = new SharedArrayBuffer(1 << 20);
    for (const number of workers.keys())
      new Worker(process.argv[1], { workerData: { number, memory, seconds, rounds } });
    return;
  }
  const { number, memory, seconds, rounds } = workerData;
  const slots = new Int32Array(memory);
  const end = performance.now() + 1000 * seconds;
  for (let left = rounds; left > 0 && performance.now() < end; left -= BATCH_ROUNDS)
    workers[number](slots, Math.min(left, BATCH_ROUNDS));
}

module.exports = { run, fixed: process.env.FIXED === '1' };
