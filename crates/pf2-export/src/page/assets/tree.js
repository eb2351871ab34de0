// The profile's stacks as a tree, with frames merged or left out.

import { data } from "./data.js";

export const ROOT = 0;
export const NONE = -1;

/**
 * Nodes are indexes into the columns, and a parent's is lower than its children's.
 * @typedef {object} Tree
 * @property {number} size
 * @property {Int32Array} key what a node stands for, such as a method
 * @property {Int32Array} parent
 * @property {Int32Array} firstChild
 * @property {Int32Array} nextSibling
 * @property {Int32Array} nodeOf by stack
 * @property {Uint8Array} outermost whether no ancestor has the same key, so that recursion is counted once
 */

/**
 * @param {number} keys one more than the highest key
 * @param {(frame: number, parentKey: number) => number} keyOf gives NONE to leave a frame out
 * @param {(key: number, parentKey: number) => boolean} [leafOnly] whether to keep a frame only where it is the newest
 * @returns {Tree}
 */
export function buildTree(keys, keyOf, leafOnly = () => false) {
  const { stacks } = data;
  const column = () => new Int32Array(stacks.frame.length + 1).fill(NONE);
  const [key, parent, firstChild, nextSibling, nodeOf] = [column(), column(), column(), column(), column()];
  /** By stack, the node that its callees go under. */
  const stemOf = column();
  // A hash table of nodes by parent and key: a Map takes most of a second for a million of them.
  const bits = Math.ceil(Math.log2(key.length)) + 1;
  const slots = new Int32Array(1 << bits);
  let size = 1;
  for (let stack = 0; stack < stacks.frame.length; stack++) {
    const caller = stacks.parent[stack];
    const above = caller === NONE ? ROOT : stemOf[caller];
    const wanted = keyOf(stacks.frame[stack], key[above]);
    if (wanted === NONE) {
      nodeOf[stack] = caller === NONE ? ROOT : nodeOf[caller];
      stemOf[stack] = above;
      continue;
    }
    let slot = Math.imul(Math.imul(above, 0x85ebca6b) + wanted, 0x9e3779b1) >>> (32 - bits);
    while (slots[slot] && (parent[slots[slot]] !== above || key[slots[slot]] !== wanted)) {
      slot = (slot + 1) % slots.length;
    }
    if (!slots[slot]) {
      const node = (slots[slot] = size++);
      key[node] = wanted;
      parent[node] = above;
      nextSibling[node] = firstChild[above];
      firstChild[above] = node;
    }
    nodeOf[stack] = slots[slot];
    stemOf[stack] = leafOnly(wanted, key[above]) ? above : slots[slot];
  }
  const tree = { size, key, parent, firstChild, nextSibling, nodeOf, outermost: new Uint8Array(size) };
  markOutermost(tree, keys);
  return tree;
}

/** @param {Tree} tree @param {number} keys */
function markOutermost({ key, parent, firstChild, nextSibling, outermost }, keys) {
  const onPath = new Int32Array(keys);
  let node = firstChild[ROOT];
  while (node > ROOT) {
    outermost[node] = Number(onPath[key[node]]++ === 0);
    let next = firstChild[node];
    for (; next === NONE && node !== ROOT; node = parent[node]) {
      onPath[key[node]]--;
      next = nextSibling[node];
    }
    node = next;
  }
}
