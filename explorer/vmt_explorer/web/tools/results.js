/** Shows a query's rows as a table, in which each step links to that moment of the run. */

import { element } from "../dom.js";
import { linkTo, parseAgent } from "../state/url.js";

/** @typedef {string | number | null} CellValue */

/** @param {{columns: string[], rows: CellValue[][]}} answer */
export function resultTable({ columns, rows }) {
  const stepColumn = columns.indexOf("step");
  const agentColumn = columns.findIndex((name) => /^agent1?_id$/.test(name));
  const tableRow = (/** @type {CellValue[]} */ row) => {
    const cells = row.map((value, column) => {
      if (column !== stepColumn || typeof value !== "number") return tableCell(value);
      const href = linkTo(value, parseAgent(`${row[agentColumn]}`));
      return element("td", { class: "numeric" }, element("a", { href }, `${value}`));
    });
    return element("tr", {}, ...cells);
  };
  const titles = columns.map((name, column) =>
    element("th", typeof rows[0]?.[column] === "number" ? { class: "numeric" } : {}, name),
  );
  const head = element("thead", {}, element("tr", {}, ...titles));
  return element("table", {}, head, element("tbody", {}, ...rows.map(tableRow)));
}

/** @param {CellValue} value */
function tableCell(value) {
  if (value === null) return element("td", { class: "muted" }, "NULL");
  return element("td", typeof value === "number" ? { class: "numeric" } : {}, `${value}`);
}
