// What the reader has chosen. Every part of the page draws itself from this one object.

import { data, IDLE } from "./data.js";

/** @typedef {[start: number, end: number]} Range */

export const ALL_THREADS = new Set(data.threads.keys());

export const NO_FILTERS = {
  threads: ALL_THREADS,
  /** By index into STATES. */
  hiddenStates: /** @type {Set<number>} */ (new Set()),
  label: /** @type {[key: string, value: string] | null} */ (null),
  range: /** @type {Range | null} */ (null),
};

/** Values are replaced and never changed in place, so that `cached` can tell by identity what is stale. */
export const view = {
  ...NO_FILTERS,
  hiddenStates: new Set([IDLE]),
  measure: data.measures[0],
  /** The stretch of time that the timeline spans. */
  window: data.extent,
  showsIdle: false,
  tab: "flame",
  search: "",
  inverted: false,
  foldsLibraries: data.foldsLibraries,
  foldsNative: false,
  /** The methods from the flame graph's root to the box that fills its width. */
  zoom: /** @type {number[]} */ ([]),
  /** The method that the details and the source are about. */
  method: /** @type {number | null} */ (null),
  dark: matchMedia("(prefers-color-scheme: dark)").matches,
};

/** @type {(() => void)[]} */
const drawers = [];

/** @param {() => void} draw */
export function onUpdate(draw) {
  drawers.push(draw);
}

/** @param {Partial<typeof view>} changes */
export function update(changes = {}) {
  Object.assign(view, changes);
  for (const draw of drawers) draw();
}

/**
 * Runs `compute` again only when one of `inputs` has changed.
 * @template T
 * @param {() => unknown[]} inputs
 * @param {() => T} compute
 */
export function cached(inputs, compute) {
  /** @type {{ inputs: unknown[], result: T } | undefined} */
  let last;
  return () => {
    const now = inputs();
    if (!last || last.inputs.some((input, index) => input !== now[index])) last = { inputs: now, result: compute() };
    return last.result;
  };
}

/** A copy of `set` with `member` added or removed. @param {Set<number>} set @param {number} member */
export function toggled(set, member) {
  const copy = new Set(set);
  if (!copy.delete(member)) copy.add(member);
  return copy;
}
