// Behaves as main.c does, for the twin that TWIN in the environment names.
// @ts-check
'use strict';

const { readFileSync } = require('node:fs');
const { once } = require('node:events');
const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads');

const BATCH_ROUNDS = 10000;
const WARMING_BATCHES = 50;
const STRIDE = process.env.TWIN === 'shared' ? 1 : 32;
const UNSHARED = process.env.TWIN === 'unshared';

/**
 * @typedef {object} Workload
 * @property {string} expected
 * @property {string} twins
 * @property {number} rounds
 * @property {function(Int32Array, number, number): unknown} work
 */

/** @type {Object<string, Workload>} */
const workloads = {
  node_slots: {
    expected: 'false', twins: 'split', rounds: 200e6,
    work(slots, worker, rounds) {
      while (rounds--) Atomics.add(slots, 32 + worker * STRIDE, 1);
    },
  },
  node_total: {
    expected: 'true', twins: 'unshared', rounds: 200e6,
    work(slots, worker, rounds) {
      while (rounds--) Atomics.add(slots, UNSHARED ? 32 + 32 * worker : 32, 1);
    },
  },
  node_table: {
    expected: 'clean', twins: 'unshared', rounds: 3e9,
    work(slots, worker, rounds) {
      const first = UNSHARED ? 32 + 64 * worker : 32;
      let sum = 0;
      while (rounds--) sum = (sum * 31 + slots[first + (rounds & 15)]) | 0;
      return sum;
    },
  },
};

/** @type {function(): number} */
const threadCpuSeconds = () => parseInt(readFileSync('/proc/thread-self/schedstat', 'utf8')) / 1e9;

/** Times only the work, and only once it is compiled, since the twins' runs are short. */
function workerRun() {
  const { name, number, memory, batches } = workerData;
  const slots = new Int32Array(memory);
  const { work } = workloads[name];
  for (let batch = 0; batch < WARMING_BATCHES; batch++) work(slots, number, BATCH_ROUNDS);
  Atomics.add(slots, 1024, 1);
  while (Atomics.load(slots, 1024) < 2);
  const before = threadCpuSeconds();
  const start = performance.now();
  for (let batch = 0; batch < batches; batch++) work(slots, number, BATCH_ROUNDS);
  parentPort?.postMessage([threadCpuSeconds() - before, (performance.now() - start) / 1000]);
}

/** @type {function(string, number): Promise<void>} */
async function measure(name, thousandths) {
  const { expected, rounds } = workloads[name];
  const memory = new SharedArrayBuffer(1 << 20);
  const batches = rounds * thousandths / 1000 / BATCH_ROUNDS;
  const [[first], [second]] = await Promise.all([0, 1].map(number =>
    once(new Worker(__filename, { workerData: { name, number, memory, batches } }), 'message')));
  console.log(`{"expected": "${expected}", "first": "0", "end": "0", ` +
              `"cpu_seconds": ${first[0] + second[0]}, "seconds": ${first[1]}}`);
}

if (!isMainThread)
  workerRun();
else if (process.argv.length > 2)
  measure(process.argv[2], Number(process.argv[3]));
else
  for (const [name, { twins }] of Object.entries(workloads)) console.log(name, twins);
