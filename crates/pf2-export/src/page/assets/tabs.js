import { aboutTab } from "./about_tab.js";
import { callSums } from "./calls.js";
import { data } from "./data.js";
import { byId, element, fill, onKeys, refill } from "./dom.js";
import { drawFlame } from "./flame.js";
import { gvlTab } from "./gvl_tab.js";
import { labelsTab } from "./labels_tab.js";
import { markersTab } from "./markers_tab.js";
import { methodsTab } from "./methods_tab.js";
import { sourceTab } from "./source_tab.js";
import { cached, update, view } from "./view.js";

/** Those that the profile has something for. */
export const TABS = [
  { id: "flame", title: "Flame graph" },
  { id: "methods", title: "Methods", content: methodsTab },
  // Line numbers differ between the two sides of a comparison.
  !data.comparison && { id: "source", title: "Source", content: sourceTab },
  data.gvl && { id: "gvl", title: "GVL", content: gvlTab },
  !data.comparison && data.labels.length > 1 && { id: "labels", title: "Labels", content: labelsTab },
  data.threads.some(({ markers }) => markers.lanes > 0) && { id: "markers", title: "Markers", content: markersTab },
  { id: "about", title: "About", content: aboutTab },
].filter((tab) => tab !== null && tab !== false);

const drawPanel = cached(
  () => [view.tab, callSums(), view.search, view.dark, view.tab === "source" && view.method],
  () => {
    const panel = byId("panel");
    const isNew = panel.dataset.tab !== view.tab;
    panel.dataset.tab = view.tab;
    refill(panel, ...(TABS.find(({ id }) => id === view.tab)?.content?.() ?? []));
    if (isNew) panel.scrollTop = 0;
    panel.querySelector(".chosen")?.scrollIntoView({ block: "center" });
  },
);

export function drawTabs() {
  for (const { id } of TABS) {
    byId(`tab-${id}`).ariaSelected = String(id === view.tab);
    byId(`tab-${id}`).tabIndex = id === view.tab ? 0 : -1;
  }
  byId("flame").hidden = view.tab !== "flame";
  byId("panel").hidden = view.tab === "flame";
  drawPanel();
  if (view.tab === "flame") drawFlame();
}

/** @param {number} index */
export function goToTab(index) {
  const { id } = TABS[(index + TABS.length) % TABS.length];
  update({ tab: id });
  byId(`tab-${id}`).focus();
}

export function setUpTabs() {
  const buttons = TABS.map(({ id, title }, index) => {
    const button = element("button", { id: `tab-${id}`, role: "tab", onclick: () => goToTab(index) }, title);
    onKeys(button, { ArrowLeft: () => goToTab(index - 1), ArrowRight: () => goToTab(index + 1) });
    return button;
  });
  fill(byId("tabs"), ...buttons);
}
