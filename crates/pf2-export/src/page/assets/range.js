// Choosing a stretch of time on the timeline, with the pointer or the keyboard.

import { data } from "./data.js";
import { byId, element, fill, onKeys, pointerIn, refill } from "./dom.js";
import { formatMoment, formatTime } from "./format.js";
import { timeScale } from "./tracks.js";
import { update, view } from "./view.js";

/** @import { Range } from "./view.js" */

const DRAG_PIXELS = 4;
const KEY_STEPS = 20;
const SHORTEST_WINDOW = 1000;

/** Where a pointer is in a track. @param {MouseEvent} event @param {HTMLElement} canvas */
export function spotUnder(event, canvas) {
  const { x, y } = pointerIn(event, canvas);
  const [from, to] = view.window;
  const perPixel = (to - from) / canvas.clientWidth;
  return { time: Math.min(to, Math.max(from, from + x * perPixel)), y, perPixel };
}

/** @param {HTMLElement} canvas @param {(event: PointerEvent) => void} onClick for a press that was no drag */
export function selectByDragging(canvas, onClick) {
  /** @type {{ x: number, time: number, dragged: boolean } | null} */
  let press = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    press = { x: event.clientX, time: spotUnder(event, canvas).time, dragged: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!press || !(press.dragged ||= Math.abs(event.clientX - press.x) >= DRAG_PIXELS)) return;
    const { time } = spotUnder(event, canvas);
    update({ range: [Math.min(time, press.time), Math.max(time, press.time)] });
  });
  canvas.addEventListener("pointerup", (event) => press && !press.dragged && onClick(event));
  canvas.addEventListener("lostpointercapture", () => (press = null));
}

/** Moves the range's ends by so many steps. With no range, it makes the first. */
function nudge(/** @type {number} */ startSteps, /** @type {number} */ endSteps) {
  const [from, to] = view.window;
  const step = (to - from) / KEY_STEPS;
  const [start, end] = view.range ?? [from, from + step];
  const length = Math.max(step / 2, end - start + (view.range ? endSteps - startSteps : 0) * step);
  const moved = Math.max(from, Math.min(to - length, start + (view.range ? startSteps : 0) * step));
  update({ range: [moved, Math.min(to, moved + length)] });
}

function zoomToRange() {
  if (view.range) update({ window: [view.range[0], Math.max(view.range[1], view.range[0] + SHORTEST_WINDOW)] });
}

function showWholeTime() {
  update({ range: null, window: data.extent });
}

/** What a click on nothing leaves selected: all that the timeline shows. @returns {Range | null} */
export function wholeWindow() {
  return view.window === data.extent ? null : view.window;
}

export function drawRange() {
  const { range } = view;
  const [start, end] = (range ?? view.window).map(timeScale(100));
  byId("shade-before").style.width = `${Math.max(0, start)}%`;
  byId("shade-after").style.width = `${Math.max(0, 100 - end)}%`;
  byId("shades").hidden = !range;
  if (!range) return fill(byId("range"), element("span", { class: "muted" }, "Drag to select a range"));
  const length = range[1] - range[0];
  refill(
    byId("range"),
    element("strong", { title: `From ${formatMoment(range[0], Math.max(1, length / 100))}` }, formatTime(length)),
    element("button", { onclick: zoomToRange }, "Zoom in"),
    element("button", { onclick: showWholeTime }, "All time"),
  );
}

export function setUpRange() {
  selectByDragging(byId("ruler"), () => update({ range: wholeWindow() }));
  onKeys(byId("tracks"), {
    ArrowLeft: () => nudge(-1, -1),
    ArrowRight: () => nudge(1, 1),
    "Shift+ArrowLeft": () => nudge(0, -1),
    "Shift+ArrowRight": () => nudge(0, 1),
    Enter: zoomToRange,
    Escape: showWholeTime,
  });
}
