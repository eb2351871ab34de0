import { byId, fill } from "./dom.js";

/** @import { Child } from "./dom.js" */

const POINTER_GAP = 14;

/**
 * Shows what `describe` says about the spot under the pointer, if anything.
 * @param {HTMLElement} node
 * @param {(event: PointerEvent) => Child[] | undefined} describe
 */
export function attachTooltip(node, describe) {
  const tip = byId("tooltip");
  node.addEventListener("pointermove", (event) => {
    const content = event.buttons ? undefined : describe(event);
    tip.hidden = !content;
    if (!content) return;
    fill(tip, ...content);
    const below = event.clientY + POINTER_GAP;
    const top = below + tip.offsetHeight < innerHeight ? below : event.clientY - POINTER_GAP - tip.offsetHeight;
    const left = Math.min(event.clientX + POINTER_GAP, innerWidth - tip.offsetWidth - POINTER_GAP);
    tip.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
  });
  for (const type of ["pointerleave", "pointerdown", "wheel"]) {
    node.addEventListener(type, () => (tip.hidden = true), { passive: true });
  }
}
