import { data } from "./data.js";
import { drawDetails } from "./details.js";
import { byId, element, fill, onKeys } from "./dom.js";
import { setUpFlame } from "./flame.js";
import { drawTabs, goToTab, setUpTabs, TABS } from "./tabs.js";
import { drawTimeline, setUpTimeline } from "./timeline.js";
import { clearSearch, drawToolbar, flip, setUpToolbar, SWITCHES } from "./toolbar.js";
import { onUpdate, update, view } from "./view.js";

function drawHeading() {
  document.title = `${data.title} · pf2`;
  fill(byId("title"), data.title);
  fill(byId("subtitle"), data.subtitle);
  fill(
    byId("findings"),
    ...data.findings.map((text) => element("li", {}, text)),
    ...data.notes.map((text) => element("li", { class: "note" }, text)),
  );
}

function setUpTheme() {
  onUpdate(() => (document.documentElement.style.colorScheme = view.dark ? "dark" : "light"));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", ({ matches }) => update({ dark: matches }));
  byId("theme").addEventListener("click", () => update({ dark: !view.dark }));
}

/** Undoes the most local choice first. */
function backOut() {
  if (view.zoom.length > 0) update({ zoom: [] });
  else if (view.method !== null) update({ method: null });
  else clearSearch();
}

function setUpShortcuts() {
  onKeys(document.body, {
    ...Object.fromEntries(TABS.map((_, index) => [index + 1, () => goToTab(index)])),
    ...Object.fromEntries(SWITCHES.map((which) => [which.key, () => flip(which)])),
    "/": () => byId("search").focus(),
    "?": () => goToTab(-1),
    t: () => byId("theme").click(),
    Escape: backOut,
  });
}

drawHeading();
setUpTheme();
setUpShortcuts();
setUpTabs();
setUpToolbar();
setUpFlame();
if (!data.comparison) {
  byId("timeline").hidden = false;
  setUpTimeline();
  onUpdate(drawTimeline);
}
for (const draw of [drawToolbar, drawDetails, drawTabs]) onUpdate(draw);
update();
document.body.removeAttribute("aria-busy");
