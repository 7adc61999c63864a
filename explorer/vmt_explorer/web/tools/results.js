/** A query's rows as a table, in which a step is a link to its moment. */

import { element } from "../dom.js";
import { linkTo, parseAgent } from "../state/address.js";

/** @typedef {string | number | null} Value */

/** @param {{columns: string[], rows: Value[][]}} answer */
export function resultTable({ columns, rows }) {
  const stepColumn = columns.indexOf("step");
  const agentColumn = columns.findIndex((name) => /^agent1?_id$/.test(name));
  const line = (/** @type {Value[]} */ row) => {
    const cells = row.map((value, column) => {
      if (column !== stepColumn || typeof value !== "number") return cell(value);
      const href = linkTo(value, parseAgent(`${row[agentColumn]}`), "sql");
      return element("td", { class: "figure" }, element("a", { href }, `${value}`));
    });
    return element("tr", {}, ...cells);
  };
  const titles = columns.map((name, column) =>
    element("th", typeof rows[0]?.[column] === "number" ? { class: "figure" } : {}, name),
  );
  return element(
    "table",
    {},
    element("thead", {}, element("tr", {}, ...titles)),
    element("tbody", {}, ...rows.map(line)),
  );
}

/** @param {Value} value */
function cell(value) {
  if (value === null) return element("td", { class: "muted" }, "NULL");
  return element("td", typeof value === "number" ? { class: "figure" } : {}, `${value}`);
}
