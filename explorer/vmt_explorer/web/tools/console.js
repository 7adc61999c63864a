/** The SQL console. */

import { get, post } from "../data/connection.js";
import { button, element, setChildren, showText } from "../dom.js";
import { formatCount, formatInteger } from "../format.js";
import { errorMessage } from "../panels/message.js";
import { SqlDrafts } from "./drafts.js";
import { resultTable } from "./results.js";

/** @typedef {{name: string, about: string, columns: string[], empty: string | null}} TableInfo */
/** @typedef {{tables: TableInfo[], examples: {title: string, sql: string}[]}} Schema */

/** @param {Player} player @param {HTMLElement} panel */
export async function showConsole({ run }, panel) {
  if (run.no_sql) return setChildren(panel, element("p", { class: "alert" }, run.no_sql));
  /** @type {Schema} */
  const schema = await get("schema");
  const [drafts, resultView, own] = [new SqlDrafts(), new ResultView(), element("div")];
  const attributes = { "aria-label": "SQL", spellcheck: "false", autocapitalize: "off" };
  const editor = element("textarea", { ...attributes, rows: "5", wrap: "off" });
  const query = () => {
    drafts.update({ ran: true });
    resultView.run(editor.value);
  };
  const showDrafts = () => {
    editor.value = drafts.text ?? "";
    const rows = drafts.replaced.map((sql) =>
      button({ class: "row draft" }, () => useQuery(sql), sql),
    );
    setChildren(own, rows.length > 0 && element("h3", {}, "Your queries"), ...rows);
  };
  const useQuery = (/** @type {string} */ sql) => {
    drafts.replace(sql);
    showDrafts();
    query();
    editor.scrollIntoView({ block: "nearest" });
  };
  editor.addEventListener("input", () =>
    drafts.update({ text: editor.value, typed: true, ran: false }),
  );
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) query();
  });
  const runButton = button({ class: "text primary", title: "Ctrl+Enter" }, query, "Run");
  const bar = element("div", { class: "actions" }, runButton, resultView.save, resultView.status);
  const work = element("div", { class: "query" }, editor, bar, resultView.notes, resultView.table);
  setChildren(panel, work, schemaReference(schema, own, useQuery));
  if (drafts.text === null) return useQuery(schema.examples[0].sql);
  showDrafts();
  if (drafts.ran) query();
}

/** Runs queries and displays the latest result, with a button that downloads it as CSV. */
class ResultView {
  status = element("p", { id: "sql-status", role: "status" });
  notes = element("div", { id: "sql-notes", class: "notice", hidden: "" });
  table = element("div", { class: "results scrollable", tabindex: "0", "aria-label": "Rows" });
  save = button({ class: "text", disabled: "" }, () => this.#save(), "Download CSV");
  #shownSql = "";
  #latestRequest = 0;

  /** @param {string} sql */
  async run(sql) {
    const own = ++this.#latestRequest;
    this.#showStatus("Running…");
    try {
      const result = await (await post("query", { sql })).json();
      if (own !== this.#latestRequest) return;
      const rows = formatCount(result.rows.length, "row");
      this.#showStatus(
        result.truncated ? `Cut to the first ${rows}. The CSV holds more.` : `${rows}.`,
      );
      this.#show(sql, resultTable(result), result.notes);
    } catch (error) {
      if (own !== this.#latestRequest) return;
      this.#showStatus(errorMessage(error), "warning");
      this.#show("", null, []);
    }
  }

  async #save() {
    this.#showStatus("Saving…");
    await saveCsv(this.#shownSql).then(
      (text) => this.#showStatus(text),
      (error) => this.#showStatus(errorMessage(error), "warning"),
    );
  }

  /** @param {string} sql @param {HTMLElement | null} table @param {string[]} notes */
  #show(sql, table, notes) {
    this.#shownSql = sql;
    this.save.disabled = !table;
    setChildren(this.table, table);
    showText(this.notes, notes.join(" "));
  }

  /** @param {string} textContent */
  #showStatus(textContent, className = "muted") {
    Object.assign(this.status, { textContent, className });
  }
}

/** @param {string} sql */
async function saveCsv(sql) {
  const response = await post("csv", { sql });
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: "query.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  const cut = response.headers.get("X-Truncated-At");
  return `Saved query.csv${cut ? `, cut to the first ${formatInteger(Number(cut))} rows` : ""}.`;
}

/** @param {Schema} schema @param {HTMLElement} own @param {(sql: string) => void} useQuery */
function schemaReference({ tables, examples }, own, useQuery) {
  const describe = (/** @type {TableInfo} */ { name, about, columns, empty }) =>
    element(
      "details",
      {},
      element("summary", {}, name, empty && element("small", {}, " (not recorded)")),
      element("p", { class: "muted" }, about),
      empty && element("p", { class: "muted" }, empty),
      element("ul", {}, ...columns.map((column) => element("li", {}, column))),
      button({ class: "text" }, () => useQuery(`SELECT * FROM ${name} LIMIT 100`), "Show rows"),
    );
  return element(
    "div",
    { class: "reference" },
    own,
    element("h3", {}, "Examples"),
    ...examples.map(({ title, sql }) => button({ class: "row" }, () => useQuery(sql), title)),
    element("h3", {}, "Tables"),
    ...tables.map(describe),
  );
}
