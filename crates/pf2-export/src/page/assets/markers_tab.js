// Spans, marks and the VM's events.

import { matchesSearch } from "./calls.js";
import { data } from "./data.js";
import { element } from "./dom.js";
import { formatNumber, formatTime } from "./format.js";
import { notice, swatch, threadName } from "./parts.js";
import { table } from "./table.js";
import { markerColour, markerRange } from "./tracks.js";
import { update, view } from "./view.js";

/** @import { SpanSummary } from "./data.js" */
/** @import { Column } from "./table.js" */
/** @typedef {{ thread: number, index: number, start: number, duration: number | null }} MarkerRow */

export function markersTab() {
  const summaries = data.spans.filter(({ name }) => matchesSearch(name));
  const rows = selectedMarkers();
  return [
    summaries.length > 0 && element("h2", {}, "Spans in the whole profile"),
    summaries.length > 0 && table("Spans", SUMMARY_COLUMNS, summaries, "Total"),
    element("h2", {}, "Markers in the selection"),
    rows.length > 0 ? table("Markers", MARKER_COLUMNS, rows) : notice("There are none."),
  ];
}

function selectedMarkers() {
  const [from, to] = view.range ?? [0, Infinity];
  const matches = data.markerTexts.map(matchesSearch);
  /** @type {MarkerRow[]} */
  const rows = [];
  for (const thread of view.threads) {
    const { start, duration, name, details } = data.threads[thread].markers;
    for (let index = 0; index < start.length && start[index] <= to; index++) {
      if (start[index] + (duration[index] ?? 0) < from || !(matches[name[index]] || matches[details[index]])) continue;
      rows.push({ thread, index, start: start[index], duration: duration[index] });
    }
  }
  return rows;
}

/** @param {string} title @param {"total" | "own" | "p50" | "p99"} field @returns {Column<SpanSummary>} */
function spanTimeColumn(title, field) {
  return { title, rank: (span) => span[field] ?? 0, cell: ({ [field]: time }) => time !== null && formatTime(time) };
}

/** @type {Column<SpanSummary>[]} */
const SUMMARY_COLUMNS = [
  spanTimeColumn("Total", "total"),
  spanTimeColumn("Self", "own"),
  { title: "Count", rank: ({ count }) => count, cell: ({ count }) => formatNumber(count) },
  spanTimeColumn("p50", "p50"),
  spanTimeColumn("p99", "p99"),
  { title: "Span", cell: ({ name }) => element("span", {}, swatch(markerColour("span", name)), name) },
];

/** A marker's name, which shows what its thread did meanwhile. @param {MarkerRow} row */
function markerButton({ thread, index }) {
  const { markers } = data.threads[thread];
  const [name, range] = [data.markerTexts[markers.name[index]], markerRange(markers, index)];
  const content = [swatch(markerColour(markers.kind[index], name)), name];
  const onclick = () => update({ range, threads: new Set([thread]), window: data.extent, tab: "flame" });
  return range ? element("button", { class: "link", onclick }, ...content) : element("span", {}, ...content);
}

/** @param {MarkerRow} row */
function markerDetails({ thread, index }) {
  const text = data.markerTexts[data.threads[thread].markers.details[index]];
  return element("span", { title: text }, text);
}

/** @type {Column<MarkerRow>[]} */
const MARKER_COLUMNS = [
  {
    title: "Duration",
    rank: ({ duration }) => duration ?? -1,
    cell: ({ duration }) => duration !== null && formatTime(duration),
  },
  { title: "Start", rank: ({ start }) => -start, cell: ({ start }) => formatTime(start) },
  { title: "Marker", cell: markerButton },
  { title: "Thread", style: "text muted", cell: ({ thread }) => threadName(thread) },
  { title: "Data", style: "text wide", cell: markerDetails },
];
