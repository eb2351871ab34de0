// Who waited for the GVL, and whose code held it.

import { data } from "./data.js";
import { element } from "./dom.js";
import { formatShare, formatTime } from "./format.js";
import { notice } from "./parts.js";
import { table } from "./table.js";
import { update } from "./view.js";

/** @import { Party } from "./data.js" */

export function gvlTab() {
  if (!data.gvl) return [];
  const { waited, unexplained, holders, waiters, groups, grouping } = data.gvl;
  /** @param {Party} party */
  const gauge = ({ time }) => {
    const style = `width: ${(100 * time) / waited}%; background: var(--gvl_wait)`;
    return element("span", { class: "bar" }, element("span", { style }));
  };
  /** @param {Party[]} parties @param {string[]} titles */
  const partyTable = (parties, [amount, name, other]) =>
    table(
      name,
      [
        { title: amount, rank: ({ time }) => time, cell: ({ time }) => formatTime(time) },
        { title: "%", style: "number share muted", cell: ({ time }) => formatShare(time, waited) },
        { title: "", style: "gauge", cell: gauge },
        { title: name, cell: (party) => party.name },
        { title: other, style: "text muted", cell: (party) => party.other },
      ],
      parties,
    );
  const measure = data.measures.find(({ timing }) => timing === "none");
  return [
    notice(
      `In the whole profile, threads waited ${formatTime(waited)} for the GVL. `,
      unexplained > waited / 100 && `For ${formatTime(unexplained)} of it, no profiled thread held the lock. `,
      measure && element("button", { onclick: () => update({ measure, tab: "flame" }) }, "Flame graph of the holders"),
    ),
    partyTable(holders, ["Caused", "Held by", "Mostly in"]),
    partyTable(waiters, ["Waited", "Waiting in", "Mostly behind"]),
    partyTable(groups, ["Waited", `Waiting ${grouping}`, "Mostly behind"]),
  ];
}
