// The profile, as document.rs writes it. Times are nanoseconds.

import { byId } from "./dom.js";

/**
 * @typedef {"time" | "count"} Unit
 *
 * @typedef {object} Method
 * @property {string} name
 * @property {string | null} file
 * @property {string | null} library
 * @property {"app" | "gem" | "stdlib" | "c_method" | "native" | "note"} kind
 * @property {number | null} jit
 *
 * @typedef {object} Measure
 * @property {string} name
 * @property {Unit} unit
 * @property {"stretch" | "instant" | "none"} timing
 * @property {Record<"start" | "amount" | "stack" | "labels" | "state", number[]>[]} series by thread
 *
 * @typedef {object} Markers
 * @property {number} lanes
 * @property {number[]} start
 * @property {(number | null)[]} duration
 * @property {number[]} name
 * @property {number[]} details
 * @property {("mark" | "span" | "gc" | "vm")[]} kind
 * @property {number[]} lane
 *
 * @typedef {{ name: string, id: number, pid: number, idle: boolean, earlier: boolean, markers: Markers }} Thread
 * @typedef {{ name: string, pid: number, times: number[], values: number[] }} Counter
 * @typedef {{ name: string, count: number } & Record<"total" | "own" | "p50" | "p99", number | null>} SpanSummary
 * @typedef {{ name: string, time: number, other: string | null }} Party
 * @typedef {{ waited: number, unexplained: number, grouping: string }} GvlTotals
 *
 * @typedef {object} Data
 * @property {string} title
 * @property {string} subtitle
 * @property {string[]} findings
 * @property {string[]} notes
 * @property {[string, string][]} facts
 * @property {[number, number]} extent
 * @property {number} processes
 * @property {boolean} foldsLibraries
 * @property {Method[]} methods
 * @property {{ method: number[], line: (number | null)[] }} frames
 * @property {{ parent: number[], frame: number[] }} stacks
 * @property {Thread[]} threads
 * @property {Measure[]} measures
 * @property {[key: string, value: string][][]} labels
 * @property {string[]} markerTexts
 * @property {SpanSummary[]} spans
 * @property {Counter[]} counters
 * @property {(GvlTotals & Record<"holders" | "waiters" | "groups", Party[]>) | null} gvl
 * @property {{ file: string, lines: [number, string][] }[] | null} sources
 * @property {{ changed: boolean[], noise: number[] } | null} comparison
 */

/** In the order of their numbers. Each name is also a colour of the style sheet. */
export const STATES = [
  { name: "running", title: "Running" },
  { name: "gc", title: "GC" },
  { name: "gvl_wait", title: "GVL wait" },
  { name: "cpu_wait", title: "CPU wait" },
  { name: "blocked", title: "Blocked" },
  { name: "idle", title: "Idle" },
];
export const IDLE = STATES.length - 1;

/** @type {Data} */
export const data = JSON.parse(byId("profile").textContent ?? "");

for (const { timing, series } of data.measures) {
  for (const { start, amount } of series) {
    for (let row = 1; row < start.length; row++) {
      start[row] += start[row - 1] + (timing === "stretch" ? amount[row - 1] : 0);
    }
  }
}
