// The pane about the chosen method.

import { methodSums, neighbours } from "./calls.js";
import { data } from "./data.js";
import { byId, element, refill } from "./dom.js";
import { formatShare } from "./format.js";
import { briefSumsText, figure, methodButton, stateBreakdown, sumsText } from "./parts.js";
import { rowAt } from "./sums.js";
import { cached, update, view } from "./view.js";

const NEIGHBOURS_SHOWN = 8;

const showSource = () => update({ tab: "source" });

/** @param {string} title @param {ReturnType<neighbours>["callers"]} list */
function neighbourList(title, list) {
  const rows = list.slice(0, NEIGHBOURS_SHOWN).map(({ method, sums }) => {
    return figure([methodButton(method)], briefSumsText(sums));
  });
  const rest = list.length - rows.length;
  const more = rest > 0 && element("div", { class: "muted" }, `and ${rest} more`);
  return rows.length > 0 && element("section", { "aria-label": title }, element("h3", {}, title), ...rows, more);
}

export const drawDetails = cached(
  () => [view.method, methodSums(), view.dark],
  () => {
    const { method } = view;
    byId("details").hidden = method === null;
    if (method === null) return;
    const { name, file, library, jit } = data.methods[method];
    const [{ self, total }, { callers, callees }] = [methodSums(), neighbours(method)];
    refill(
      byId("details"),
      element("button", { class: "close", "aria-label": "Close", onclick: () => update({ method: null }) }, "×"),
      element("h2", {}, name),
      library && element("div", { class: "muted" }, library),
      file && element("button", { class: "link path", disabled: data.comparison !== null, onclick: showSource }, file),
      element(
        "section",
        {},
        figure(["Total"], sumsText(rowAt(total, method))),
        figure(["Self"], sumsText(rowAt(self, method))),
        jit !== null && figure(["In JIT code"], formatShare(jit, 1)),
        stateBreakdown(rowAt(total, method)),
      ),
      neighbourList("Called by", callers),
      neighbourList("Calls", callees),
    );
  },
);
