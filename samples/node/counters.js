// Two workers fill the buckets of their own histograms, which are interleaved in a typed array.
// The fix puts each histogram in one piece.
// @ts-check
'use strict';

const { run, fixed } = require('./workload.js');

const BUCKETS = 32;

/** @type {function(Int32Array, number, number): void} */
function tally(histograms, worker, rounds) {
  const first = fixed ? 4 * BUCKETS * worker : worker;
  const stride = fixed ? 1 : 2;
  for (let round = 0; round < rounds; round++)
    histograms[first + ((round * 11) % BUCKETS) * stride]++;
}

run((slots, rounds) => tally(slots, 0, rounds), (slots, rounds) => tally(slots, 1, rounds));
