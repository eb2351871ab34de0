// The hottest methods, or in a comparison those that changed most.

import { grandTotal, matchingMethods, methodSums } from "./calls.js";
import { data } from "./data.js";
import { element } from "./dom.js";
import { formatChange, formatShare } from "./format.js";
import { amountText, emptyNotice, methodButton, notice, origin, stateBar } from "./parts.js";
import { AMOUNT, BEFORE, change, ROW, rowAt, weight } from "./sums.js";
import { table } from "./table.js";
import { view } from "./view.js";

/** @import { Column } from "./table.js" */

export function methodsTab() {
  if (weight(grandTotal()) === 0) return [emptyNotice()];
  const [{ self, total }, matches] = [methodSums(), matchingMethods()];
  const methods = [...data.methods.keys()].filter((method) => matches[method] && weight(total, method) > 0);
  if (methods.length === 0) return [notice("No method matches the search.")];
  const shares = () => [...shareColumns("Self", self), ...shareColumns("Total", total)];
  /** @type {Column<number>[]} */
  const columns = [
    ...(data.comparison ? changeColumns(self, total) : shares()),
    { title: "Method", style: "text wide", cell: methodButton },
    { title: "From", style: "text muted", cell: origin },
  ];
  if (view.measure.timing === "stretch" && data.methods.some(({ jit }) => jit)) {
    const jitOf = (/** @type {number} */ method) => data.methods[method].jit;
    const cell = (/** @type {number} */ method) => jitOf(method) !== null && formatShare(jitOf(method) ?? 0, 1);
    columns.push({ title: "In JIT code", cell, rank: (method) => jitOf(method) ?? -1 });
  }
  return [table("Methods", columns, methods)];
}

/** @param {string} title @param {Float64Array} sums @returns {Column<number>[]} */
function shareColumns(title, sums) {
  const rank = (/** @type {number} */ method) => sums[method * ROW + AMOUNT];
  const whole = grandTotal()[AMOUNT];
  return [
    { title, rank, cell: (method) => amountText(rank(method)) },
    { title: "%", style: "number share muted", cell: (method) => formatShare(rank(method), whole) },
    { title: "", style: "gauge", cell: (method) => stateBar(rowAt(sums, method), whole) },
  ];
}

/** @param {Float64Array} self @param {Float64Array} total @returns {Column<number>[]} */
function changeColumns(self, total) {
  /** @param {string} title @param {Float64Array} sums @returns {Column<number>} */
  const changeColumn = (title, sums) => ({
    title,
    rank: (method) => Math.abs(change(rowAt(sums, method))),
    cell(method) {
      const amount = change(rowAt(sums, method));
      const style = data.comparison?.changed[method] && amount !== 0 ? (amount > 0 ? "worse" : "better") : "muted";
      return element("span", { class: style }, formatChange(amount, view.measure.unit));
    },
  });
  /** @param {string} title @param {number} side @returns {Column<number>} */
  const sideColumn = (title, side) => ({
    title,
    rank: (method) => total[method * ROW + side],
    cell: (method) => amountText(total[method * ROW + side]),
  });
  return [
    changeColumn("Self change", self),
    changeColumn("Total change", total),
    { title: "Noise", style: "number muted", cell: (method) => `± ${amountText(data.comparison?.noise[method] ?? 0)}` },
    sideColumn("Before", BEFORE),
    sideColumn("After", AMOUNT),
  ];
}
