// The selection by each label's values, such as by endpoint.

import { matchesSearch } from "./calls.js";
import { data } from "./data.js";
import { element } from "./dom.js";
import { formatShare } from "./format.js";
import { amountText, notice, stateBar } from "./parts.js";
import { addRow, allowedStates, AMOUNT, ROW, sumSamples, weight } from "./sums.js";
import { table } from "./table.js";
import { cached, update, view } from "./view.js";

/** The sums for each key and value, whichever label is chosen now. */
export const labelSums = cached(
  () => [view.measure, view.threads, view.range, view.hiddenStates],
  () => {
    const statePasses = allowedStates();
    const bySet = sumSamples(data.labels.length, (_, labels, state) => (statePasses[state] ? labels : -1));
    const whole = new Float64Array(ROW);
    /** @type {Map<string, Map<string, Float64Array>>} */
    const keys = new Map();
    data.labels.forEach((set, index) => {
      if (weight(bySet, index) === 0) return;
      addRow(whole, 0, bySet, index);
      for (const [key, value] of set) {
        const values = keys.get(key) ?? new Map();
        const sums = values.get(value) ?? new Float64Array(ROW);
        keys.set(key, values.set(value, sums));
        addRow(sums, 0, bySet, index);
      }
    });
    return { keys, whole: whole[AMOUNT] };
  },
);

export function labelsTab() {
  const { keys, whole } = labelSums();
  if (keys.size === 0) return [notice("No sample in the selection has a label.")];
  return [...keys].map(([key, values]) => {
    const choose = (/** @type {string} */ value) => {
      return element("button", { class: "link", onclick: () => update({ label: [key, value], tab: "flame" }) }, value);
    };
    const rows = [...values].map(([value, sums]) => ({ value, sums })).filter(({ value }) => matchesSearch(value));
    return table(
      `By ${key}`,
      [
        { title: view.measure.name, rank: ({ sums }) => sums[AMOUNT], cell: ({ sums }) => amountText(sums[AMOUNT]) },
        { title: "%", style: "number share muted", cell: ({ sums }) => formatShare(sums[AMOUNT], whole) },
        { title: "", style: "gauge wide", cell: ({ sums }) => stateBar(sums, whole) },
        { title: key, cell: ({ value }) => choose(value) },
      ],
      rows,
    );
  });
}
