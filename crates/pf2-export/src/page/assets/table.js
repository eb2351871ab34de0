// A sortable table that shows its rows a page at a time.

import { element, fill, onKeys, refill } from "./dom.js";
import { formatCount } from "./format.js";

/** @import { Child } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number} [rank] makes the column a number to sort by, the highest first
 * @property {string} [style] a class for its cells
 */

const PAGE_ROWS = 100;

/**
 * The title of the column that the reader has sorted each table by.
 * @type {Map<string, string>}
 */
const sortedBy = new Map();

/**
 * @template Row
 * @param {string} name
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {string} [firstOrder] the title of the column to sort by, if not the first that can be
 */
export function table(name, columns, rows, firstOrder) {
  const node = element("table", { "aria-label": name });
  const classOf = (/** @type {Column<Row>} */ { style, rank }) => style ?? (rank ? "number" : "text");
  let shown = PAGE_ROWS;

  /** @param {Column<Row>} column @param {boolean} isOrder */
  function heading(column, isOrder) {
    const onclick = () => {
      sortedBy.set(name, column.title);
      draw();
    };
    const attributes = { class: classOf(column), scope: "col", "aria-sort": isOrder && "descending" };
    return element("th", attributes, column.rank ? element("button", { onclick }, column.title) : column.title);
  }

  function showMore() {
    shown += 5 * PAGE_ROWS;
    draw();
  }

  function draw() {
    const wanted = sortedBy.get(name) ?? firstOrder;
    const order = columns.find(({ title }) => title === wanted) ?? columns.find(({ rank }) => rank);
    const rankOf = order?.rank;
    if (rankOf) rows.sort((one, other) => rankOf(other) - rankOf(one));
    const body = element("tbody");
    for (const row of rows.slice(0, shown)) {
      body.append(element("tr", {}, ...columns.map((it) => element("td", { class: classOf(it) }, it.cell(row)))));
    }
    const more = element("button", { onclick: showMore }, `Show more of ${formatCount(rows.length, "row")}`);
    const foot = element("tfoot");
    fill(foot, rows.length > shown && element("tr", {}, element("td", { colspan: columns.length }, more)));
    const head = element("thead", {}, element("tr", {}, ...columns.map((column) => heading(column, column === order))));
    refill(node, head, body, foot);
  }

  const focusRow = (/** @type {"nextElementSibling" | "previousElementSibling"} */ side) => () => {
    document.activeElement?.closest("tr")?.[side]?.querySelector("button")?.focus();
  };
  onKeys(node, { ArrowDown: focusRow("nextElementSibling"), ArrowUp: focusRow("previousElementSibling") });
  draw();
  return node;
}
