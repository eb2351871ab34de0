// Paints one row of the timeline, and says what lies at a spot in it.

import { data, STATES } from "./data.js";
import { element } from "./dom.js";
import { formatNumber, formatTime } from "./format.js";
import { colour, fitText, freshContext, spanColour } from "./paint.js";
import { swatch } from "./parts.js";
import { allowedLabels } from "./sums.js";
import { view } from "./view.js";

/** @import { Counter, Markers } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Range } from "./view.js" */

/**
 * @typedef {{ time: number, y: number, perPixel: number }} Spot
 * @typedef {object} Track
 * @property {number} height
 * @property {(canvas: HTMLCanvasElement) => void} paint
 * @property {(spot: Spot) => Child[] | undefined} describe
 * @property {(spot: Spot) => Range | undefined} rangeAt what a click there selects
 */

const STATES_HEIGHT = 16;
const LANE_HEIGHT = 14;
const LANES_AMONG_OTHERS = 2;
const COUNTER_HEIGHT = 22;
const STACK_LINES = 5;
const FIRST_KEY = /^\w+: /;

/** The index of the last of the ascending `times` that is not after `time`, or -1. */
function lastUpTo(/** @type {number[]} */ times, /** @type {number} */ time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Turns moments into positions on a canvas. @param {number} width */
export function timeScale(width) {
  const [from, to] = view.window;
  return (/** @type {number} */ time) => ((time - from) * width) / (to - from);
}

/** @param {number} thread @param {boolean} isAlone gives it room for all its lanes @returns {Track} */
export function threadTrack(thread, isAlone) {
  const all = data.threads[thread].markers;
  const markers = isAlone ? all : { ...all, lanes: Math.min(all.lanes, LANES_AMONG_OTHERS) };
  const markerAt = (/** @type {Spot} */ { time, y, perPixel }) => {
    const lane = Math.floor((y - STATES_HEIGHT) / LANE_HEIGHT);
    const slack = 3 * perPixel;
    let index = lane < 0 ? -1 : lastUpTo(markers.start, time + slack);
    let near = -1;
    for (; index >= 0; index--) {
      if (markers.lane[index] !== lane) continue;
      if (markers.start[index] + (markers.duration[index] ?? 0) < time - slack) break;
      near = index;
      if (markers.start[index] <= time) break;
    }
    return near;
  };
  return {
    height: STATES_HEIGHT + markers.lanes * LANE_HEIGHT,
    paint(canvas) {
      const { context, width } = freshContext(canvas, 10);
      paintStates(context, width, thread);
      paintMarkers(context, width, markers);
    },
    describe(spot) {
      if (spot.y < STATES_HEIGHT) return describeSample(thread, spot.time);
      const index = markerAt(spot);
      return index < 0 ? undefined : describeMarker(markers, index);
    },
    rangeAt: (spot) => markerRange(markers, markerAt(spot)),
  };
}

/** @param {Markers} markers @param {number} index @returns {Range | undefined} */
export function markerRange({ start, duration }, index) {
  return duration[index] ? [start[index], start[index] + duration[index]] : undefined;
}

/**
 * Divides each column of pixels among the states by their time, so that short states are not lost in a long profile.
 * @param {CanvasRenderingContext2D} context @param {number} width @param {number} thread
 */
function paintStates(context, width, thread) {
  const { start, amount, state, labels } = data.measures[0].series[thread];
  const [place, labelPasses] = [timeScale(width), allowedLabels()];
  const shares = STATES.map(() => new Float32Array(width));
  const first = Math.max(0, lastUpTo(start, view.window[0]));
  for (let index = first; index < start.length && start[index] < view.window[1]; index++) {
    if (!labelPasses[labels[index]]) continue;
    const left = Math.max(0, place(start[index]));
    const right = Math.min(width, place(start[index] + amount[index]));
    const share = shares[state[index]];
    for (let x = Math.floor(left); x < right; x++) share[x] += Math.min(right, x + 1) - Math.max(left, x);
  }
  const floor = new Float32Array(width).fill(STATES_HEIGHT);
  STATES.forEach(({ name }, index) => {
    context.fillStyle = colour(name);
    shares[index].forEach((share, x) => {
      floor[x] -= share * STATES_HEIGHT;
      if (share > 0) context.fillRect(x, floor[x], 1, share * STATES_HEIGHT);
    });
  });
}

/** @param {CanvasRenderingContext2D} context @param {number} width @param {Markers} markers */
function paintMarkers(context, width, { start, duration, lane, name, details, kind, lanes }) {
  const place = timeScale(width);
  const paintedUpTo = new Array(lanes).fill(0);
  for (let index = 0; index < start.length && start[index] <= view.window[1]; index++) {
    const left = Math.max(0, place(start[index]));
    const right = Math.min(width, Math.max(place(start[index] + (duration[index] ?? 0)), place(start[index]) + 2));
    if (lane[index] >= lanes || right < paintedUpTo[lane[index]] + 1) continue;
    paintedUpTo[lane[index]] = right;
    const [top, height] = [STATES_HEIGHT + lane[index] * LANE_HEIGHT + 1, LANE_HEIGHT - 1];
    const title = data.markerTexts[name[index]];
    context.fillStyle = markerColour(kind[index], title);
    context.fillRect(left, top, right - left - (right - left > 3 ? 1 : 0), height);
    context.fillStyle = colour("text");
    const text = `${title}  ${data.markerTexts[details[index]].replace(FIRST_KEY, "")}`.trim();
    fitText(context, text, { x: left + 3, y: top + height / 2 + 0.5, width: right - left - 6 });
  }
}

/** @param {Markers["kind"][number]} kind @param {string} name */
export function markerColour(kind, name) {
  return kind === "span" ? spanColour(name) : colour({ gc: "gc", mark: "accent", vm: "vm" }[kind]);
}

/** @param {Markers} markers @param {number} index */
function describeMarker({ name, duration, details }, index) {
  const lasted = duration[index];
  return [
    element("strong", {}, data.markerTexts[name[index]]),
    lasted !== null && element("div", {}, formatTime(lasted)),
    element("div", { class: "muted" }, data.markerTexts[details[index]]),
  ];
}

/** @param {number} thread @param {number} time */
function describeSample(thread, time) {
  const { start, amount, state, stack, labels } = data.measures[0].series[thread];
  const index = lastUpTo(start, time);
  if (index < 0 || time > start[index] + amount[index]) return undefined;
  const { name, title } = STATES[state[index]];
  const calls = [];
  for (let at = stack[index]; at >= 0 && calls.length < STACK_LINES; at = data.stacks.parent[at]) {
    const method = data.methods[data.frames.method[data.stacks.frame[at]]];
    if (method.kind !== "native") calls.push(element("div", { class: "muted" }, method.name));
  }
  return [
    element("strong", {}, swatch(`var(--${name})`), `${title}, ${formatTime(amount[index])}`),
    ...data.labels[labels[index]].map(([key, value]) => element("div", {}, `${key}: ${value}`)),
    ...calls,
  ];
}

/** @param {Counter} counter @returns {Track} */
export function counterTrack({ name, times, values }) {
  return {
    height: COUNTER_HEIGHT,
    paint(canvas) {
      const { context, width, height } = freshContext(canvas, 10);
      const place = timeScale(width);
      const low = values.reduce((one, other) => Math.min(one, other), 0);
      const high = values.reduce((one, other) => Math.max(one, other), 0);
      const level = (/** @type {number} */ value) => height - 1 - ((height - 2) * (value - low)) / (high - low || 1);
      const first = Math.max(0, lastUpTo(times, view.window[0]));
      const last = lastUpTo(times, view.window[1]);
      for (let x = Math.max(0, Math.floor(place(times[first]))), index = first; x < width && last >= 0; x++) {
        let peak = values[index];
        while (index < last && place(times[index + 1]) < x + 1) peak = Math.max(peak, values[++index]);
        context.fillStyle = colour("accent-soft");
        context.fillRect(x, level(peak), 1, height);
        context.fillStyle = colour("accent");
        context.fillRect(x, level(peak) - 0.5, 1, 1.5);
      }
    },
    describe({ time }) {
      const index = lastUpTo(times, time);
      return index < 0 ? undefined : [element("strong", {}, name), element("div", {}, formatNumber(values[index]))];
    },
    rangeAt: () => undefined,
  };
}
