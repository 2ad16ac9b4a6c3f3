// Two workers read the same table, which nobody writes. There is nothing to fix.
// @ts-check
'use strict';

const { run, fixed } = require('./workload.js');

/** @type {function(Int32Array, number, number): number} */
function lookUp(table, first, rounds) {
  let sum = 0;
  for (let round = 0; round < rounds; round++) sum = (sum * 31 + table[first + (round & 15)]) | 0;
  return sum;
}

run((slots, rounds) => lookUp(slots, 32, rounds),
    (slots, rounds) => lookUp(slots, fixed ? 96 : 32, rounds));
