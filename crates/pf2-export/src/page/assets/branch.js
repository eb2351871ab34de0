// The flame graph's boxes. They are made only when they come into view, since an inverted tree is far larger than
// the call tree that it is made from.

import { callSums, callTree } from "./calls.js";
import { addRow, ROW, rowAt, weight } from "./sums.js";
import { NONE, ROOT } from "./tree.js";
import { cached, view } from "./view.js";

export class Branch {
  /** @type {Branch[] | undefined} */
  #children;
  #expand;

  /**
   * @param {Branch | null} parent
   * @param {number} method NONE at the root
   * @param {Float64Array} sums
   * @param {(branch: Branch) => Branch[]} expand
   */
  constructor(parent, method, sums, expand) {
    this.parent = parent;
    this.method = method;
    this.sums = sums;
    this.weight = weight(sums);
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.#expand = expand;
  }

  /** The heaviest first. */
  get children() {
    return (this.#children ??= this.#expand(this).sort((one, other) => other.weight - one.weight));
  }

  /** The methods that lead from the root to here. They outlast a change of filters, which branches do not. */
  get path() {
    const methods = [];
    for (let /** @type {Branch} */ branch = this; branch.parent; branch = branch.parent) methods.push(branch.method);
    return methods.reverse();
  }

  /** Follows `path` as far as it exists. @param {number[]} path */
  descend(path) {
    /** @type {Branch} */
    let branch = this;
    for (const method of path) {
      const child = branch.children.find((candidate) => candidate.method === method);
      if (!child) break;
      branch = child;
    }
    return branch;
  }
}

export const rootBranch = cached(
  () => [callSums(), view.inverted],
  () => (view.inverted ? invertedRoot() : calleeBranch(null, ROOT)),
);

/** @param {Branch | null} parent @param {number} node @returns {Branch} */
function calleeBranch(parent, node) {
  const [{ key, firstChild, nextSibling }, { total }] = [callTree(), callSums()];
  return new Branch(parent, key[node], rowAt(total, node), (branch) => {
    const children = [];
    for (let child = firstChild[node]; child !== NONE; child = nextSibling[child]) {
      if (weight(total, child) > 0) children.push(calleeBranch(branch, child));
    }
    return children;
  });
}

function invertedRoot() {
  const { self, total } = callSums();
  const leaves = [];
  for (let node = ROOT + 1; node < callTree().size; node++) if (weight(self, node) > 0) leaves.push(node);
  return new Branch(null, NONE, rowAt(total, ROOT), callerBranches.bind(null, leaves, leaves));
}

/**
 * Groups walks from a leaf towards the root by the method that each has reached.
 * @param {number[]} leaves where each walk began
 * @param {number[]} nodes where each is now
 * @param {Branch} parent
 * @returns {Branch[]}
 */
function callerBranches(leaves, nodes, parent) {
  const [tree, { self }] = [callTree(), callSums()];
  /** @type {Map<number, { leaves: number[], next: number[], sums: Float64Array }>} */
  const groups = new Map();
  nodes.forEach((node, walk) => {
    if (node === ROOT) return;
    let group = groups.get(tree.key[node]);
    if (!group) groups.set(tree.key[node], (group = { leaves: [], next: [], sums: new Float64Array(ROW) }));
    group.leaves.push(leaves[walk]);
    group.next.push(tree.parent[node]);
    addRow(group.sums, 0, self, leaves[walk]);
  });
  return [...groups].map(([method, group]) => {
    return new Branch(parent, method, group.sums, callerBranches.bind(null, group.leaves, group.next));
  });
}
