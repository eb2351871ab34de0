// How the profile was recorded, and how to use the page.

import { data } from "./data.js";
import { element } from "./dom.js";

const KEY_HELP = [
  ["/", "Search"],
  ["1 to 7", "Go to a tab"],
  ["I, L, N", "Invert, fold libraries, fold native frames"],
  ["Arrows", "Move in the flame graph or a table; on the timeline, move the range"],
  ["Shift and arrows", "On the timeline, resize the range"],
  ["Enter", "Zoom in"],
  ["Escape", "Zoom out and clear"],
  ["T", "Switch between light and dark"],
];

/** @param {string[][]} pairs */
function definitions(pairs) {
  return element("dl", {}, ...pairs.flatMap(([term, text]) => [element("dt", {}, term), element("dd", {}, text)]));
}

export function aboutTab() {
  return [element("h2", {}, "Recording"), definitions(data.facts), element("h2", {}, "Keys"), definitions(KEY_HELP)];
}
