// The search, the filters beside it, and the flame graph's switches and legend.

import { grandTotal, matchedTotal } from "./calls.js";
import { data } from "./data.js";
import { byId, element, fill, onKeys, refill } from "./dom.js";
import { labelSums } from "./labels_tab.js";
import { changeColour, methodColour } from "./paint.js";
import { amountText, sumsText, swatch } from "./parts.js";
import { AMOUNT, weight } from "./sums.js";
import { cached, update, view } from "./view.js";

/** @import { Method } from "./data.js" */
/** @typedef {"inverted" | "foldsLibraries" | "foldsNative"} Setting */

const VALUES_LISTED = 200;
const KIND_TITLES = { app: "Your code", gem: "Gems", stdlib: "Stdlib", c_method: "C methods", native: "Native" };
const kindsPresent = new Set(data.methods.map(({ kind }) => kind));

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const labelMenu = /** @type {HTMLSelectElement} */ (byId("label"));
const measureMenu = /** @type {HTMLSelectElement} */ (byId("measure"));

/** @type {{ key: string, title: string, setting: Setting, applies: boolean }[]} */
export const SWITCHES = [
  { key: "i", title: "Invert", setting: "inverted", applies: true },
  {
    key: "l",
    title: "Fold libraries",
    setting: "foldsLibraries",
    applies: kindsPresent.has("gem") || kindsPresent.has("stdlib"),
  },
  { key: "n", title: "Fold native", setting: "foldsNative", applies: kindsPresent.has("native") },
];

/** @param {(typeof SWITCHES)[number]} which */
export function flip({ setting }) {
  update({ [setting]: !view[setting], zoom: [] });
}

export function clearSearch() {
  searchBox.value = "";
  update({ search: "" });
}

const drawLabelMenu = cached(
  () => [labelSums(), view.label],
  () => {
    const option = (/** @type {string[]} */ [key, value]) => {
      return element("option", { value: JSON.stringify([key, value]) }, `${key}: ${value}`);
    };
    const labels = [...labelSums().keys].flatMap(([key, values]) => {
      const heaviest = [...values].sort(([, one], [, other]) => weight(other) - weight(one));
      return heaviest.slice(0, VALUES_LISTED).map(([value]) => [key, value]);
    });
    const chosen = JSON.stringify(view.label);
    if (view.label && !labels.some((label) => JSON.stringify(label) === chosen)) labels.push(view.label);
    fill(labelMenu, element("option", { value: "null" }, "All labels"), ...labels.map(option));
    labelMenu.value = chosen;
    labelMenu.hidden = labels.length === 0;
  },
);

function legend() {
  /** @type {[colour: string, title: string][]} */
  const changes = [
    [changeColour(1), "Slower"],
    [changeColour(0), "Within noise"],
    [changeColour(-1), "Faster"],
  ];
  const kinds = /** @type {[Method["kind"], string][]} */ (Object.entries(KIND_TITLES))
    .filter(([kind]) => kindsPresent.has(kind))
    .map(([kind, title]) => [methodColour({ kind, name: title, library: null }), title]);
  return (data.comparison ? changes : kinds).map(([shade, name]) => element("span", {}, swatch(shade), name));
}

export function drawToolbar() {
  drawLabelMenu();
  measureMenu.selectedIndex = data.measures.indexOf(view.measure);
  const showsCalls = view.tab === "flame" || view.tab === "methods";
  const switches = SWITCHES.map((which) => {
    const attributes = { "aria-pressed": String(view[which.setting]), onclick: () => flip(which) };
    const isUseful = which.applies && (which.setting === "inverted" ? view.tab === "flame" : showsCalls);
    return isUseful && element("button", attributes, which.title);
  });
  refill(byId("switches"), ...switches);
  const selected = data.comparison ? sumsText(grandTotal()) : amountText(grandTotal()[AMOUNT]);
  const scope = view.measure.timing === "none" && view.range ? " over all time" : "";
  fill(byId("status"), `Selected: ${selected}${scope}`, view.search && `. Matching: ${sumsText(matchedTotal())}`);
  fill(byId("legend"), ...(showsCalls ? legend() : []));
}

export function setUpToolbar() {
  searchBox.addEventListener("input", () => update({ search: searchBox.value.trim().toLowerCase() }));
  const leaveSearch = () => byId(view.tab === "flame" ? "flame-canvas" : "panel").focus();
  onKeys(searchBox, {
    Enter: leaveSearch,
    Escape() {
      clearSearch();
      leaveSearch();
    },
  });
  labelMenu.addEventListener("change", () => update({ label: JSON.parse(labelMenu.value) }));
  fill(measureMenu, ...data.measures.map(({ name }) => element("option", {}, name)));
  measureMenu.hidden = data.measures.length < 2;
  measureMenu.addEventListener("change", () => update({ measure: data.measures[measureMenu.selectedIndex] }));
}
