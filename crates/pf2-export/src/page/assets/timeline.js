// The timeline: a row for each thread and counter, and the filters by state and thread.

import { data, STATES } from "./data.js";
import { byId, element, refill } from "./dom.js";
import { formatCount, formatMoment, formatTime } from "./format.js";
import { colour, freshContext } from "./paint.js";
import { swatch, threadName } from "./parts.js";
import { drawRange, selectByDragging, setUpRange, spotUnder, wholeWindow } from "./range.js";
import { allowedLabels, filters, sumSamples } from "./sums.js";
import { attachTooltip } from "./tooltip.js";
import { counterTrack, threadTrack, timeScale } from "./tracks.js";
import { ALL_THREADS, cached, toggled, update, view } from "./view.js";

/** @import { Track } from "./tracks.js" */

const TICK_PIXELS = 90;
/** Rows beyond this many are made when the reader asks. Their samples count all the same. */
const ROWS_AT_ONCE = 200;

let rowLimit = ROWS_AT_ONCE;
/** @type {{ node: HTMLElement, canvas: HTMLCanvasElement, paint: () => void, thread?: number }[]} */
let trackRows = [];

const loneThread = () => (view.threads.size === 1 ? [...view.threads][0] : null);
const looks = () => [view.window, view.dark, byId("ruler").clientWidth];

/** @param {Track} track @param {HTMLElement} title @param {number} [thread] */
function trackRow(track, title, thread) {
  const canvas = element("canvas", { style: `height: ${track.height}px` });
  attachTooltip(canvas, (event) => track.describe(spotUnder(event, canvas)));
  selectByDragging(canvas, (event) => {
    const range = track.rangeAt(spotUnder(event, canvas));
    update(range && thread !== undefined ? { range, threads: new Set([thread]) } : { range: wholeWindow() });
  });
  const paint = cached(
    () => [...looks(), view.label],
    () => track.paint(canvas),
  );
  return { node: element("div", { class: "track" }, title, canvas), canvas, paint, thread };
}

/** @param {number} thread */
function threadRow(thread) {
  const name = threadName(thread);
  const onchange = () => update({ threads: toggled(view.threads, thread) });
  const box = element("input", { type: "checkbox", onchange });
  const only = element(
    "button",
    { class: "only", "aria-label": `Only ${name}`, onclick: () => update({ threads: new Set([thread]) }) },
    "only",
  );
  const title = element("div", { class: "track-name" }, element("label", { title: name }, box, name), only);
  // The timeline would take Enter to mean zooming.
  title.addEventListener("keydown", (event) => event.key === "Enter" && event.stopPropagation());
  return trackRow(threadTrack(thread, thread === loneThread()), title, thread);
}

const listedThreads = () => [...ALL_THREADS].filter((thread) => view.showsIdle || !data.threads[thread].idle);

const makeRows = cached(
  () => [view.showsIdle, rowLimit, loneThread()],
  () => {
    const threads = listedThreads();
    const counters = data.counters.map((counter) => {
      const name = data.processes > 1 ? `${counter.name} · ${counter.pid}` : counter.name;
      const title = element("div", { class: "track-name muted" }, element("span", { title: name }, name));
      return trackRow(counterTrack(counter), title);
    });
    trackRows = [...threads.slice(0, rowLimit).map(threadRow), ...counters];
    const onclick = () => {
      rowLimit += ROWS_AT_ONCE;
      update();
    };
    const more = element("button", { onclick }, `Show more of ${formatCount(threads.length, "thread")}`);
    refill(byId("track-rows"), ...trackRows.map(({ node }) => node), threads.length > rowLimit && more);
  },
);

function paintVisibleRows() {
  const { top, bottom } = byId("tracks").getBoundingClientRect();
  const visible = trackRows.filter(({ canvas }) => {
    const box = canvas.getBoundingClientRect();
    return box.bottom > top && box.top < bottom;
  });
  for (const { paint } of visible) paint();
}

const paintRuler = cached(looks, () => {
  const { context, width, height } = freshContext(/** @type {HTMLCanvasElement} */ (byId("ruler")), 10);
  const [from, to] = view.window;
  const least = ((to - from) * TICK_PIXELS) / Math.max(1, width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  context.fillStyle = colour("muted");
  for (let time = Math.ceil(from / step) * step; time < to; time += step) {
    const x = Math.round(timeScale(width)(time));
    context.fillRect(x, height - 6, 1, 5);
    if (width - x > TICK_PIXELS / 2) context.fillText(formatMoment(time, step), x + 4, height / 2);
  }
});

const drawStateFilters = cached(filters, () => {
  const labelPasses = allowedLabels();
  const sums = view.measure.timing === "stretch" && sumSamples(1, (_, labels) => (labelPasses[labels] ? 0 : -1));
  const chips = STATES.map(({ name, title }, state) => {
    if (sums && sums[state] === 0) return null;
    const attributes = {
      class: "chip",
      disabled: !sums,
      "aria-pressed": String(!view.hiddenStates.has(state)),
      onclick: () => update({ hiddenStates: toggled(view.hiddenStates, state) }),
    };
    const time = sums && element("span", { class: "muted" }, formatTime(sums[state]));
    return element("button", attributes, swatch(`var(--${name})`), title, " ", time);
  });
  refill(byId("states"), ...chips);
});

function drawThreadFilters() {
  const idle = data.threads.filter((thread) => thread.idle).length;
  const idleTitle = `${view.showsIdle ? "Hide" : "Show"} ${formatCount(idle, "idle thread")}`;
  refill(
    byId("thread-filters"),
    view.threads.size < ALL_THREADS.size &&
      element("button", { onclick: () => update({ threads: ALL_THREADS }) }, "All threads"),
    idle > 0 && element("button", { onclick: () => update({ showsIdle: !view.showsIdle }) }, idleTitle),
  );
  for (const { node, thread } of trackRows) {
    if (thread === undefined) continue;
    /** @type {HTMLInputElement} */ (node.querySelector("input")).checked = view.threads.has(thread);
  }
}

export function drawTimeline() {
  makeRows();
  drawStateFilters();
  drawThreadFilters();
  drawRange();
  paintRuler();
  paintVisibleRows();
}

export function setUpTimeline() {
  setUpRange();
  byId("tracks").addEventListener("scroll", paintVisibleRows);
  new ResizeObserver(drawTimeline).observe(byId("tracks"));
}
