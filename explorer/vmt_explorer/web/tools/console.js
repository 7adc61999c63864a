/** The SQL console. */

/** @import { Player } from "../state/player.js" */
import { get, post } from "../data/server.js";
import { button, element, fill } from "../dom.js";
import { counted, figure } from "../format.js";
import { messageOf } from "../panels/message.js";
import { resultTable } from "./results.js";

/** @typedef {{name: string, about: string, columns: string[]}} Table */
/** @typedef {{tables: Table[], examples: {title: string, sql: string}[]}} Schema */

/** @param {Player} player @param {HTMLElement} panel */
export async function showConsole(player, panel) {
  const { run } = player;
  if (run.no_sql) return fill(panel, element("p", { class: "note" }, run.no_sql));
  /** @type {Schema} */
  const { tables, examples } = await get("schema");
  const editor = element("textarea", {
    "aria-label": "SQL",
    spellcheck: "false",
    rows: "7",
    wrap: "off",
  });
  const status = element("p", { id: "sql-status", role: "status" });
  const results = element("div", { class: "results scrolls", tabindex: "0" });
  const attempt = reporting(status, () => fill(results));
  const query = () =>
    attempt(async () => {
      const answer = await (await post("query", { sql: editor.value })).json();
      const rows = counted(answer.rows.length, "row");
      const text = answer.truncated ? `Cut to the first ${rows}. The CSV holds more.` : `${rows}.`;
      return { text, show: () => fill(results, resultTable(answer)) };
    });
  const save = () => attempt(() => saveCsv(editor.value));
  const use = (/** @type {string} */ sql) => {
    editor.value = sql;
    query();
  };
  editor.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) query();
  });
  const actions = [
    button({ class: "text primary", title: "Ctrl+Enter" }, query, "Run"),
    button({ class: "text" }, save, "Download CSV"),
  ];
  const bar = element("div", { class: "actions" }, ...actions, status);
  fill(
    panel,
    element("div", { class: "query" }, editor, bar, results),
    reference({ tables, examples }, use),
  );
  use(examples[0].sql);
}

/** Runs tasks and says how the latest of them went.
 * @param {HTMLElement} status @param {() => void} failed */
function reporting(status, failed) {
  let latest = 0;
  return async (/** @type {() => Promise<{text: string, show?: () => void}>} */ task) => {
    const own = ++latest;
    Object.assign(status, { textContent: "Running…", className: "muted" });
    const { text, show } = await task().catch((error) => ({
      text: messageOf(error),
      show: failed,
    }));
    if (own !== latest) return;
    Object.assign(status, { textContent: text, className: show === failed ? "loss" : "muted" });
    show?.();
  };
}

/** @param {string} sql */
async function saveCsv(sql) {
  const response = await post("csv", { sql });
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: "query.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  const cut = response.headers.get("X-Truncated-At");
  return { text: `Saved query.csv${cut ? `, cut to the first ${figure(Number(cut))} rows` : ""}.` };
}

/** @param {Schema} schema @param {(sql: string) => void} use */
function reference({ tables, examples }, use) {
  const describe = (/** @type {Table} */ { name, about, columns }) =>
    element(
      "details",
      {},
      element("summary", {}, name),
      element("p", { class: "muted" }, about),
      element("ul", {}, ...columns.map((column) => element("li", {}, column))),
      button({ class: "text" }, () => use(`SELECT * FROM ${name} LIMIT 100`), "Show rows"),
    );
  return element(
    "div",
    { class: "reference" },
    element("h3", {}, "Examples"),
    ...examples.map(({ title, sql }) => button({ class: "row" }, () => use(sql), title)),
    element("h3", {}, "Tables"),
    ...tables.map(describe),
  );
}
