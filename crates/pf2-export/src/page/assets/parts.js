// Small pieces that several views show.

import { grandTotal } from "./calls.js";
import { data, STATES } from "./data.js";
import { element } from "./dom.js";
import { baseName, formatAmount, formatChange, formatShare } from "./format.js";
import { methodColour } from "./paint.js";
import { AMOUNT, BEFORE, change } from "./sums.js";
import { NO_FILTERS, update, view } from "./view.js";

/** @import { Child } from "./dom.js" */

/** @param {number} amount in the current measure's unit */
export function amountText(amount) {
  return formatAmount(amount, view.measure.unit);
}

/** An amount with its share of the selection, or in a comparison its change. @param {Float64Array} sums */
export function sumsText(sums) {
  if (!data.comparison) return `${amountText(sums[AMOUNT])} · ${formatShare(sums[AMOUNT], grandTotal()[AMOUNT])}`;
  return `${amountText(sums[BEFORE])} → ${amountText(sums[AMOUNT])} (${formatChange(change(sums), view.measure.unit)})`;
}

/** @param {Float64Array} sums */
export function briefSumsText(sums) {
  return data.comparison ? formatChange(change(sums), view.measure.unit) : amountText(sums[AMOUNT]);
}

/** @param {string} background */
export function swatch(background) {
  return element("span", { class: "swatch", style: `background: ${background}` });
}

/** A bar in the colours of the states, which is full when the sums reach `whole`. @param {Float64Array} sums */
export function stateBar(sums, whole = sums[AMOUNT]) {
  const colourOf = (/** @type {string} */ name) => (view.measure.unit === "time" ? name : "accent");
  const pieces = STATES.map(({ name }, state) => {
    const style = `width: ${(100 * sums[state]) / whole}%; background: var(--${colourOf(name)})`;
    return sums[state] > 0 && element("span", { style });
  });
  return element("span", { class: "bar" }, ...pieces);
}

/** The time in each state. @param {Float64Array} sums */
export function stateBreakdown(sums) {
  if (view.measure.unit !== "time" || data.comparison || sums[AMOUNT] === 0) return null;
  const rows = STATES.map(({ name, title }, state) => {
    return sums[state] > 0 && figure([swatch(`var(--${name})`), title], amountText(sums[state]));
  });
  return element("div", { class: "breakdown" }, stateBar(sums), ...rows);
}

/** A name on the left and its value on the right. @param {Child[]} name @param {string} value */
export function figure(name, value) {
  return element("div", { class: "figure" }, element("span", {}, ...name), element("span", {}, value));
}

/** A method's name, which selects it. @param {number} method */
export function methodButton(method) {
  const { name } = data.methods[method];
  const attributes = { class: "link", title: name, onclick: () => update({ method }) };
  return element("button", attributes, swatch(methodColour(data.methods[method])), name);
}

/** Where a method comes from, in a few words. @param {number} method */
export function origin(method) {
  const { file, library, kind } = data.methods[method];
  return [library, file && baseName(file)].filter(Boolean).join(" · ") || (kind === "c_method" ? "C method" : "");
}

/** @param {number} index */
export function threadName(index) {
  const { name, id, pid } = data.threads[index];
  return `${name || `thread ${id}`}${data.processes > 1 ? ` · ${pid}` : ""}`;
}

/** @param {Child[]} content */
export function notice(...content) {
  return element("p", { class: "notice" }, ...content);
}

/** Says why there is nothing to show. */
export function emptyNotice() {
  if (view.measure.series.every(({ start }) => start.length === 0)) {
    return notice("This profile has no samples. ", data.notes.join(" "));
  }
  const everything = () => update(NO_FILTERS);
  return notice("No samples pass these filters. ", element("button", { onclick: everything }, "Show everything"));
}
