// Colours and text on canvases, which cannot use the style sheet by themselves.

import { byId } from "./dom.js";
import { cached, view } from "./view.js";

/** @import { Method } from "./data.js" */

const resolved = cached(
  () => [view.dark],
  () => /** @type {Map<string, string>} */ (new Map()),
);

/** One of the style sheet's colours, in the current theme. @param {string} name */
export function colour(name) {
  if (!resolved().has(name)) {
    const probe = byId("colour-probe");
    probe.style.color = `var(--${name})`;
    resolved().set(name, getComputedStyle(probe).color);
  }
  return /** @type {string} */ (resolved().get(name));
}

/** A number from 0 to 1 that is the same for the same text. @param {string} text */
function scatter(text) {
  let hash = 0;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x9e3779b1);
  return (hash >>> 0) / 2 ** 32;
}

/** Warm colours are kept for the program's own code. */
const TINTS = {
  app: { hue: 62, spread: 34, chroma: 0.125 },
  gem: { hue: 235, spread: 70, chroma: 0.07 },
  stdlib: { hue: 305, spread: 16, chroma: 0.06 },
  c_method: { hue: 160, spread: 16, chroma: 0.065 },
  native: { hue: 250, spread: 0, chroma: 0.014 },
  note: { hue: 0, spread: 0, chroma: 0 },
};

/** A colour that the theme's text is readable on. @param {number} chroma @param {number} hue */
export function tint(chroma, hue, shade = 0) {
  return `oklch(${view.dark ? 0.46 + shade : 0.86 - shade} ${view.dark ? chroma * 0.9 : chroma} ${hue})`;
}

/** @param {Pick<Method, "kind" | "name" | "library">} method */
export function methodColour({ kind, name, library }) {
  const { hue, spread, chroma } = TINTS[kind];
  return tint(chroma, hue + spread * (scatter(library ?? name) - 0.5), 0.04 * (scatter(name) - 0.5));
}

/** Red for growth and blue for shrinkage. @param {number} strength from -1 to 1 */
export function changeColour(strength) {
  return tint(0.16 * Math.abs(strength), strength > 0 ? 25 : 250, 0.13 * Math.abs(strength) - 0.05);
}

/** @param {string} name */
export function spanColour(name) {
  return tint(0.07, 360 * scatter(name));
}

/** Clears a canvas, at the screen's resolution. @param {HTMLCanvasElement} canvas @param {number} fontSize */
export function freshContext(canvas, fontSize) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `${fontSize}px ${getComputedStyle(canvas).fontFamily}`;
  context.textBaseline = "middle";
  return { context, width, height };
}

/**
 * Writes as much of `text` as fits, and returns the width that it took.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {{ x: number, y: number, width: number }} room
 */
export function fitText(context, text, { x, y, width }) {
  if (width < 18) return 0;
  let shown = text.slice(0, width);
  for (let length = shown.length, needed; (needed = context.measureText(shown).width) > width; ) {
    length = Math.min(length - 1, Math.floor((length * width) / needed));
    if (length < 2) return 0;
    shown = `${text.slice(0, length)}…`;
  }
  context.fillText(shown, x, y);
  return context.measureText(shown).width;
}
