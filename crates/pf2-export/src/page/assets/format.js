/** @import { Unit } from "./data.js" */

const [WHOLE, TENTHS, THOUSANDTHS] = [0, 1, 3].map(
  (digits) => new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }),
);

/** @param {number} nanos */
export function formatTime(nanos) {
  const ms = nanos / 1e6;
  return `${(ms !== 0 && Math.abs(ms) < 0.1 ? THOUSANDTHS : TENTHS).format(ms)} ms`;
}

/** A moment on the timeline, as precise as `step` calls for. @param {number} nanos @param {number} step */
export function formatMoment(nanos, step) {
  const [unit, size] = step >= 1e8 || nanos >= 1e9 ? ["s", 1e9] : ["ms", 1e6];
  return `${(nanos / size).toFixed(Math.max(0, Math.ceil(-Math.log10(step / size))))} ${unit}`;
}

/** @param {number} number */
export function formatNumber(number) {
  return number.toLocaleString("en", { maximumSignificantDigits: Math.abs(number) < 1000 ? 4 : 15 });
}

/** @param {number} amount @param {Unit} unit */
export function formatAmount(amount, unit) {
  return unit === "time" ? formatTime(amount) : WHOLE.format(amount);
}

/** @param {number} change @param {Unit} unit */
export function formatChange(change, unit) {
  return `${change > 0 ? "+" : change < 0 ? "−" : ""}${formatAmount(Math.abs(change), unit)}`;
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  return `${TENTHS.format(whole > 0 ? (100 * part) / whole : 0)}%`;
}

/** @param {number} count @param {string} noun */
export function formatCount(count, noun) {
  return `${WHOLE.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function baseName(text) {
  return text.slice(text.lastIndexOf("/") + 1);
}
