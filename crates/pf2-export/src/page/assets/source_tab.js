// The lines of the chosen method's file, each with its share.

import { methodSums } from "./calls.js";
import { data } from "./data.js";
import { element } from "./dom.js";
import { briefSumsText, notice, stateBar } from "./parts.js";
import { AMOUNT, rowAt, sumByKey, sumTree, weight } from "./sums.js";
import { buildTree, NONE } from "./tree.js";
import { view } from "./view.js";

const ELSEWHERE = 0;

/** The chosen method, or else the hottest that has a file, with the program's own first. */
function shownMethod() {
  if (view.method !== null) return view.method;
  const { self } = methodSums();
  const methods = [...data.methods.keys()].filter((method) => data.methods[method].file !== null);
  const isApp = (/** @type {number} */ method) => Number(data.methods[method].kind === "app");
  return methods.sort((one, other) => isApp(other) - isApp(one) || weight(self, other) - weight(self, one))[0];
}

/** A line's own time includes the C methods and native code that it calls. @param {string} file */
function sumLines(file) {
  /** @type {Map<number, number>} */
  const keyOfLine = new Map();
  const keyOfFrame = data.frames.method.map((method, frame) => {
    const [{ file: itsFile, kind }, line] = [data.methods[method], data.frames.line[frame]];
    if (itsFile !== file || line === null) return kind === "c_method" || kind === "native" ? NONE : ELSEWHERE;
    if (!keyOfLine.has(line)) keyOfLine.set(line, keyOfLine.size + 1);
    return keyOfLine.get(line) ?? ELSEWHERE;
  });
  const keys = keyOfLine.size + 1;
  const tree = buildTree(keys, (frame, above) => (keyOfFrame[frame] === above ? NONE : keyOfFrame[frame]));
  return { keyOfLine, ...sumByKey(tree, sumTree(tree), keys) };
}

export function sourceTab() {
  const method = shownMethod();
  const file = data.methods[method]?.file;
  if (!file) return [notice("Choose a method that has a source file, in the flame graph or the table.")];
  const { keyOfLine, self, total } = sumLines(file);
  const texts = new Map(data.sources?.find((source) => source.file === file)?.lines);
  const ownLines = new Set(data.frames.line.filter((_, frame) => data.frames.method[frame] === method));
  const heaviest = [...keyOfLine.values()].reduce((most, key) => Math.max(most, rowAt(total, key)[AMOUNT]), 0);
  const lines = [...new Set([...texts.keys(), ...keyOfLine.keys()])].sort((one, other) => one - other);
  const body = element("tbody");
  lines.forEach((line, index) => {
    const key = keyOfLine.get(line);
    const [own, all] = [self, total].map((sums) => key !== undefined && weight(sums, key) > 0 && rowAt(sums, key));
    const follows = index === 0 || texts.size === 0 || lines[index - 1] === line - 1;
    body.append(
      element(
        "tr",
        { class: `${ownLines.has(line) ? "chosen" : ""} ${follows ? "" : "after-gap"}` },
        element("td", { class: "number" }, own && briefSumsText(own)),
        element("td", { class: "number" }, all && briefSumsText(all)),
        element("td", { class: "gauge" }, all && stateBar(all, heaviest)),
        element("td", { class: "number share muted" }, String(line)),
        element("td", { class: "code" }, texts.get(line)),
      ),
    );
  });
  const headings = Object.entries({ Self: "number", Total: "number", "": "gauge", Line: "number share", Source: "" });
  const head = element("tr", {}, ...headings.map(([title, style]) => element("th", { class: style }, title)));
  const absence = data.sources ? "This file could not be read." : "For the text of the lines, use pf2 view --sources.";
  return [
    element("h2", {}, file),
    texts.size === 0 && notice(absence),
    element("table", { class: "source", "aria-label": "Source" }, element("thead", {}, head), body),
  ];
}
