// The flame graph. Its canvas is only as tall as the window, and is painted again on scrolling.

import { rootBranch } from "./branch.js";
import { matchingMethods } from "./calls.js";
import { data, STATES } from "./data.js";
import { byId, element, fill, onKeys, pointerIn } from "./dom.js";
import { changeColour, colour, fitText, freshContext, methodColour } from "./paint.js";
import { briefSumsText, emptyNotice, origin, stateBreakdown, sumsText } from "./parts.js";
import { AMOUNT, BEFORE, change } from "./sums.js";
import { attachTooltip } from "./tooltip.js";
import { NONE } from "./tree.js";
import { update, view } from "./view.js";

/** @import { Branch } from "./branch.js" */
/** @typedef {{ branch: Branch, x: number, width: number }} Box */

const BOX_HEIGHT = 22;
const NARROWEST_BOX = 1;
/** Rows laid out below the visible ones, so that there is always somewhere to scroll to. */
const ROWS_AHEAD = 30;

const flameScroller = byId("flame-scroller");
const flameCanvas = /** @type {HTMLCanvasElement} */ (byId("flame-canvas"));

/** @type {Box[][]} by depth, from left to right */
let boxRows = [];
/** @type {number[]} the path of the box that the keyboard is on */
let cursorPath = [];

const cursor = () => rootBranch().descend(cursorPath);
const branchName = (/** @type {Branch} */ { method }) => (method === NONE ? "All" : data.methods[method].name);

export function drawFlame() {
  const isEmpty = rootBranch().weight === 0;
  fill(byId("flame-notice"), isEmpty && emptyNotice());
  flameScroller.hidden = isEmpty;
  if (isEmpty) return;
  flameCanvas.style.height = `${flameScroller.clientHeight}px`;
  const { context, width, height } = freshContext(flameCanvas, 12);
  const top = flameScroller.scrollTop;
  const zoomed = rootBranch().descend(view.zoom);
  const [first, last] = [top, top + height].map((y) => Math.floor(y / BOX_HEIGHT));
  boxRows = layOut(zoomed, width, Math.max(last, cursorPath.length) + ROWS_AHEAD);
  byId("flame-content").style.height = `${boxRows.length * BOX_HEIGHT}px`;
  context.translate(0, -top);
  const matches = matchingMethods();
  const current = view.method === null && document.activeElement !== flameCanvas ? null : cursor();
  for (const box of boxRows.slice(first, last + 1).flat()) {
    const { branch } = box;
    const isFaded = view.search ? !matches[branch.method] : branch.depth < zoomed.depth;
    context.globalAlpha = isFaded ? 0.3 : 1;
    paintBox(context, box, branch === current && (branch.method === view.method || branch.method === NONE));
  }
}

/** @param {Branch} zoomed @param {number} width @param {number} deepest */
function layOut(zoomed, width, deepest) {
  /** @type {Box[][]} */
  const rows = [];
  for (let /** @type {Branch | null} */ branch = zoomed; branch; branch = branch.parent) {
    rows[branch.depth] = [{ branch, x: 0, width }];
  }
  const scale = width / zoomed.weight;
  while (rows.length <= deepest) {
    const row = [];
    for (const box of rows[rows.length - 1]) {
      let { x } = box;
      for (const branch of box.branch.children) {
        if (branch.weight * scale < NARROWEST_BOX) break;
        row.push({ branch, x, width: branch.weight * scale });
        x += branch.weight * scale;
      }
    }
    if (row.length === 0) break;
    rows.push(row);
  }
  return rows;
}

/** @param {CanvasRenderingContext2D} context @param {Box} box @param {boolean} isCurrent */
function paintBox(context, { branch, x, width }, isCurrent) {
  const [y, inner, height] = [branch.depth * BOX_HEIGHT, Math.max(width - 1, 0.6), BOX_HEIGHT - 1];
  context.beginPath();
  context.roundRect(x, y, inner, height, width > 8 ? 3 : 0);
  context.fillStyle = boxColour(branch);
  context.fill();
  if (view.measure.timing === "stretch" && !data.comparison && width > 8) {
    paintWaits(context, branch.sums, { right: x + inner - 1, y: y + height - 3, width: inner - 2 });
  }
  context.fillStyle = colour("text");
  if (isCurrent) {
    context.strokeStyle = colour("text");
    context.lineWidth = 1.5;
    context.stroke();
  }
  const middle = y + height / 2;
  const used = fitText(context, branchName(branch), { x: x + 5, y: middle, width: width - 9 });
  if (width - used < 70) return;
  const amount = briefSumsText(branch.sums);
  if (used + context.measureText(amount).width + 20 > width) return;
  context.globalAlpha *= 0.7;
  context.fillText(amount, x + used + 13, middle);
}

/**
 * Underlines the share of a box that was not spent running.
 * @param {CanvasRenderingContext2D} context
 * @param {Float64Array} sums
 * @param {{ right: number, y: number, width: number }} line
 */
function paintWaits(context, sums, { right, y, width }) {
  for (let state = STATES.length - 1; state > 0; state--) {
    const length = (width * sums[state]) / sums[AMOUNT];
    right -= length;
    if (length < 0.5) continue;
    context.fillStyle = colour(STATES[state].name);
    context.fillRect(right, y, length, 2);
  }
}

/** @param {Branch} branch */
function boxColour({ method, sums }) {
  if (method === NONE) return colour("line");
  if (!data.comparison) return methodColour(data.methods[method]);
  const relative = change(sums) / Math.max(sums[AMOUNT], sums[BEFORE]);
  const strength = data.comparison.changed[method] ? 0.25 + 0.75 * Math.abs(relative) : 0;
  return changeColour(Math.sign(relative) * strength);
}

/** @param {MouseEvent} event */
function branchUnder(event) {
  const { x, y } = pointerIn(event, flameCanvas);
  const row = boxRows[Math.floor((y + flameScroller.scrollTop) / BOX_HEIGHT)];
  return row?.find((box) => x >= box.x && x < box.x + box.width)?.branch;
}

/** @param {Branch | null | undefined} branch */
function moveCursor(branch) {
  if (!branch) return;
  cursorPath = branch.path;
  const zoomed = rootBranch().descend(view.zoom);
  const isOutside = zoomed.path.some((method, depth) => method !== (cursorPath[depth] ?? method));
  update({ method: branch.method === NONE ? null : branch.method, zoom: isOutside ? cursorPath : view.zoom });
  const top = branch.depth * BOX_HEIGHT;
  const lowest = top + BOX_HEIGHT - flameScroller.clientHeight;
  flameScroller.scrollTop = Math.min(top, Math.max(flameScroller.scrollTop, lowest));
  fill(byId("announcer"), `${branchName(branch)}, ${sumsText(branch.sums)}`);
}

/** @param {number} step */
function moveSideways(step) {
  const branch = cursor();
  const drawn = boxRows[branch.depth]?.map((box) => box.branch) ?? [];
  const row = drawn.includes(branch) ? drawn : (branch.parent?.children ?? []);
  moveCursor(row[row.indexOf(branch) + step]);
}

export function setUpFlame() {
  flameScroller.addEventListener("scroll", drawFlame);
  new ResizeObserver(() => view.tab === "flame" && drawFlame()).observe(flameScroller);
  flameCanvas.addEventListener("click", (event) => {
    const branch = branchUnder(event);
    if (branch) view.zoom = branch.path;
    moveCursor(branch);
  });
  onKeys(flameCanvas, {
    ArrowUp: () => moveCursor(cursor().parent),
    ArrowDown: () => moveCursor(cursor().children[0]),
    ArrowLeft: () => moveSideways(-1),
    ArrowRight: () => moveSideways(1),
    Enter: () => update({ zoom: cursorPath }),
  });
  attachTooltip(flameCanvas, (event) => {
    const branch = branchUnder(event);
    flameCanvas.style.cursor = branch ? "pointer" : "";
    return (
      branch && [
        element("strong", {}, branchName(branch)),
        branch.method !== NONE && element("div", { class: "muted" }, origin(branch.method)),
        element("div", {}, sumsText(branch.sums)),
        stateBreakdown(branch.sums),
      ]
    );
  });
}
