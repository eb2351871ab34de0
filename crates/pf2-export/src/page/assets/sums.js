// Adds up the samples that pass the filters.

import { data, STATES } from "./data.js";
import { ROOT } from "./tree.js";
import { cached, view } from "./view.js";

/** @import { Tree } from "./tree.js" */

// A row of sums holds one for each state, then their total, then the total in the earlier profile of a comparison.
export const AMOUNT = STATES.length;
export const BEFORE = AMOUNT + 1;
export const ROW = BEFORE + 1;

export const filters = () => [view.measure, view.threads, view.range, view.label, view.hiddenStates];

/** Whether each set of labels passes the filter. */
export const allowedLabels = cached(
  () => [view.label],
  () => {
    const wanted = view.label;
    return data.labels.map((set) => !wanted || set.some(([key, value]) => key === wanted[0] && value === wanted[1]));
  },
);

/**
 * Sums the chosen threads and range into rows. A sample that crosses an end of the range counts in part.
 * @param {number} rows
 * @param {(stack: number, labels: number, state: number) => number} rowOf gives a negative row to leave a sample out
 */
export function sumSamples(rows, rowOf) {
  const sums = new Float64Array(rows * ROW);
  const { timing, series } = view.measure;
  const [from, to] = (timing !== "none" && view.range) || [0, Infinity];
  const lasts = timing === "stretch";
  for (const thread of view.threads) {
    const { start, amount, stack, labels, state } = series[thread];
    const { earlier } = data.threads[thread];
    for (let index = 0; index < start.length && start[index] < to; index++) {
      const begins = start[index];
      const part = lasts ? Math.min(begins + amount[index], to) - Math.max(begins, from) : amount[index];
      const row = part > 0 && (lasts || begins >= from) ? rowOf(stack[index], labels[index], state[index]) : -1;
      if (row < 0) continue;
      sums[row * ROW + (earlier ? BEFORE : AMOUNT)] += part;
      if (!earlier) sums[row * ROW + state[index]] += part;
    }
  }
  return sums;
}

/** Whether each state passes the filter. Only time has states to choose among. */
export function allowedStates() {
  return STATES.map((_, state) => view.measure.timing !== "stretch" || !view.hiddenStates.has(state));
}

/** Each node's own sums, and those with its descendants'. @param {Tree} tree */
export function sumTree({ size, parent, nodeOf }) {
  const [labelPasses, statePasses] = [allowedLabels(), allowedStates()];
  const self = sumSamples(size, (stack, labels, state) => {
    return labelPasses[labels] && statePasses[state] ? nodeOf[stack] : -1;
  });
  const total = self.slice();
  for (let node = size - 1; node > ROOT; node--) addRow(total, parent[node], total, node);
  return { self, total };
}

/** Gathers the nodes' sums by key. @param {Tree} tree @param {ReturnType<sumTree>} sums @param {number} keys */
export function sumByKey({ size, key, outermost }, sums, keys) {
  const [self, total] = [new Float64Array(keys * ROW), new Float64Array(keys * ROW)];
  for (let node = ROOT + 1; node < size; node++) {
    addRow(self, key[node], sums.self, node);
    if (outermost[node]) addRow(total, key[node], sums.total, node);
  }
  return { self, total };
}

/** @param {Float64Array} sums @param {number} row @param {Float64Array} others @param {number} otherRow */
export function addRow(sums, row, others, otherRow) {
  for (let column = 0; column < ROW; column++) sums[row * ROW + column] += others[otherRow * ROW + column];
}

/** @param {Float64Array} sums @param {number} row */
export function rowAt(sums, row) {
  return sums.subarray(row * ROW, (row + 1) * ROW);
}

/** How much room a row takes. A comparison counts both sides, so that removed code shows too. */
export function weight(/** @type {Float64Array} */ sums, row = 0) {
  return sums[row * ROW + AMOUNT] + sums[row * ROW + BEFORE];
}

/** @param {Float64Array} row */
export function change(row) {
  return row[AMOUNT] - row[BEFORE];
}
