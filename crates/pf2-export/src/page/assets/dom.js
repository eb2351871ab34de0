/** @typedef {Node | string | false | null | undefined} Child */

/**
 * Makes an element. Strings become text nodes, so nothing in a profile is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | ((event: any) => void)>} [attributes] `on…` adds a listener
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice("on".length), value);
    else if (value !== false) node.setAttribute(name, value === true ? "" : String(value));
  }
  fill(node, ...children);
  return node;
}

/** @param {Element} node @param {Child[]} children */
export function fill(node, ...children) {
  node.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
}

/** An element of page.html. @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** Where a pointer is inside an element. @param {MouseEvent} event @param {Element} node */
export function pointerIn(event, node) {
  const { left, top } = node.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/**
 * Binds keys by their names, as in "ArrowLeft" or "Shift+ArrowLeft". The browser keeps its own shortcuts.
 * @param {HTMLElement} node
 * @param {Record<string, () => void>} actions
 */
export function onKeys(node, actions) {
  node.addEventListener("keydown", (event) => {
    const action = (event.shiftKey && actions[`Shift+${event.key}`]) || actions[event.key];
    const isTyping = event.target !== node && /** @type {Element} */ (event.target).matches("[type=search], select");
    if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  });
}

/** Like `fill`, but a control that had the focus passes it to its successor. @type {typeof fill} */
export function refill(node, ...children) {
  const controls = () => /** @type {HTMLElement[]} */ ([...node.querySelectorAll("button, input")]);
  const focused = controls().indexOf(/** @type {HTMLElement} */ (document.activeElement));
  fill(node, ...children);
  if (focused >= 0) (controls()[focused] ?? controls()[0])?.focus({ preventScroll: true });
}
