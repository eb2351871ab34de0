// The call tree as it is folded and filtered now, and what follows from it.

import { data } from "./data.js";
import { addRow, filters, ROW, rowAt, sumByKey, sumTree, weight } from "./sums.js";
import { buildTree, NONE, ROOT } from "./tree.js";
import { cached, view } from "./view.js";

/** A folded run of library frames keeps its first, and its last where the stack ends in it. */
export const callTree = cached(
  () => [view.foldsLibraries, view.foldsNative],
  () => {
    const isLibrary = data.methods.map(({ kind }) => view.foldsLibraries && (kind === "gem" || kind === "stdlib"));
    const endsFold = data.methods.map(({ kind }) => kind === "app" || kind === "note");
    const isNative = data.methods.map(({ kind }) => kind === "native");
    /** @param {number} method @param {number} caller */
    const isFolded = (method, caller) => caller !== NONE && isLibrary[caller] && !endsFold[method];
    /** @param {number} frame @param {number} caller */
    const methodOf = (frame, caller) => {
      const method = data.frames.method[frame];
      return isNative[method] && (view.foldsNative || isFolded(method, caller)) ? NONE : method;
    };
    return buildTree(data.methods.length, methodOf, isFolded);
  },
);

export const callSums = cached(
  () => [callTree(), ...filters()],
  () => sumTree(callTree()),
);

export const methodSums = cached(
  () => [callSums()],
  () => sumByKey(callTree(), callSums(), data.methods.length),
);

/** The sums of everything that passes the filters. */
export function grandTotal() {
  return rowAt(callSums().total, ROOT);
}

/** @param {string | null} text */
export function matchesSearch(text) {
  return text !== null && text.toLowerCase().includes(view.search);
}

/** Whether each method matches the search. All do when there is none. */
export const matchingMethods = cached(
  () => [view.search],
  () => data.methods.map(({ name, file, library }) => [name, file, library].some(matchesSearch)),
);

/** The sums of the samples that have a match anywhere in their stack. */
export const matchedTotal = cached(
  () => [callSums(), view.search],
  () => {
    const [{ size, key, parent }, { total }, matches] = [callTree(), callSums(), matchingMethods()];
    const [sums, counted] = [new Float64Array(ROW), new Uint8Array(size)];
    for (let node = ROOT + 1; node < size; node++) {
      counted[node] = counted[parent[node]] || Number(matches[key[node]]);
      if (counted[node] && !counted[parent[node]]) addRow(sums, 0, total, node);
    }
    return sums;
  },
);

/**
 * Who called `method` and what it called, the heaviest first. Under recursion a sample counts for the caller of the
 * outermost call and the callee of the innermost, so that neither list exceeds the method's total.
 * @param {number} method
 */
export function neighbours(method) {
  const [{ size, key, parent, outermost }, { self, total }] = [callTree(), callSums()];
  const [callers, callees] = [0, 1].map(() => new Float64Array(data.methods.length * ROW));
  const calleeAbove = new Int32Array(size).fill(NONE);
  for (let node = ROOT + 1; node < size; node++) {
    const above = parent[node];
    if (key[node] === method) {
      if (outermost[node] && above !== ROOT) addRow(callers, key[above], total, node);
    } else {
      calleeAbove[node] = key[above] === method ? key[node] : calleeAbove[above];
      if (calleeAbove[node] !== NONE) addRow(callees, calleeAbove[node], self, node);
    }
  }
  return { callers: heaviestFirst(callers), callees: heaviestFirst(callees) };
}

/** @param {Float64Array} sums by method */
function heaviestFirst(sums) {
  const methods = [...data.methods.keys()].filter((method) => weight(sums, method) > 0);
  methods.sort((one, other) => weight(sums, other) - weight(sums, one));
  return methods.map((method) => ({ method, sums: rowAt(sums, method) }));
}
