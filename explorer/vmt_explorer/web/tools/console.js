/** The SQL console. */

/** @import { Player } from "../state/player.js" */
import { get, post } from "../data/server.js";
import { button, element, fill, showText } from "../dom.js";
import { counted, figure } from "../format.js";
import { messageOf } from "../panels/message.js";
import { Drafts } from "./drafts.js";
import { resultTable } from "./results.js";

/** @typedef {{name: string, about: string, columns: string[], empty: string | null}} Table */
/** @typedef {{tables: Table[], examples: {title: string, sql: string}[]}} Schema */

/** @param {Player} player @param {HTMLElement} panel */
export async function showConsole({ run }, panel) {
  if (run.no_sql) return fill(panel, element("p", { class: "note" }, run.no_sql));
  /** @type {Schema} */
  const schema = await get("schema");
  const [drafts, answers, own] = [new Drafts(), new Answers(), element("div")];
  const attributes = { "aria-label": "SQL", spellcheck: "false", autocapitalize: "off" };
  const editor = element("textarea", { ...attributes, rows: "5", wrap: "off" });
  const query = () => {
    drafts.update({ ran: true });
    answers.ask(editor.value);
  };
  const showDrafts = () => {
    editor.value = drafts.text ?? "";
    const rows = drafts.setAside.map((sql) => button({ class: "row draft" }, () => use(sql), sql));
    fill(own, rows.length > 0 && element("h3", {}, "Your queries"), ...rows);
  };
  const use = (/** @type {string} */ sql) => {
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
  const go = button({ class: "text primary", title: "Ctrl+Enter" }, query, "Run");
  const bar = element("div", { class: "actions" }, go, answers.save, answers.status);
  const work = element("div", { class: "query" }, editor, bar, answers.notes, answers.results);
  fill(panel, work, reference(schema, own, use));
  if (drafts.text === null) return use(schema.examples[0].sql);
  showDrafts();
  if (drafts.ran) query();
}

/** The answer to the latest query, and the button that saves it. */
class Answers {
  status = element("p", { id: "sql-status", role: "status" });
  notes = element("div", { id: "sql-notes", class: "remark", hidden: "" });
  results = element("div", { class: "results scrolls", tabindex: "0", "aria-label": "Rows" });
  save = button({ class: "text", disabled: "" }, () => this.#save(), "Download CSV");
  #shownSql = "";
  #latest = 0;

  /** @param {string} sql */
  async ask(sql) {
    const own = ++this.#latest;
    this.#say("Running…");
    try {
      const answer = await (await post("query", { sql })).json();
      if (own !== this.#latest) return;
      const rows = counted(answer.rows.length, "row");
      this.#say(answer.truncated ? `Cut to the first ${rows}. The CSV holds more.` : `${rows}.`);
      this.#show(sql, resultTable(answer), answer.notes);
    } catch (error) {
      if (own !== this.#latest) return;
      this.#say(messageOf(error), "loss");
      this.#show("", null, []);
    }
  }

  async #save() {
    this.#say("Saving…");
    await saveCsv(this.#shownSql).then(
      (text) => this.#say(text),
      (error) => this.#say(messageOf(error), "loss"),
    );
  }

  /** @param {string} sql @param {HTMLElement | null} table @param {string[]} notes */
  #show(sql, table, notes) {
    this.#shownSql = sql;
    this.save.disabled = !table;
    fill(this.results, table);
    showText(this.notes, notes.join(" "));
  }

  /** @param {string} textContent */
  #say(textContent, className = "muted") {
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
  return `Saved query.csv${cut ? `, cut to the first ${figure(Number(cut))} rows` : ""}.`;
}

/** @param {Schema} schema @param {HTMLElement} own @param {(sql: string) => void} use */
function reference({ tables, examples }, own, use) {
  const describe = (/** @type {Table} */ { name, about, columns, empty }) =>
    element(
      "details",
      {},
      element("summary", {}, name, empty && element("small", {}, " (not recorded)")),
      element("p", { class: "muted" }, about),
      empty && element("p", { class: "muted" }, empty),
      element("ul", {}, ...columns.map((column) => element("li", {}, column))),
      button({ class: "text" }, () => use(`SELECT * FROM ${name} LIMIT 100`), "Show rows"),
    );
  return element(
    "div",
    { class: "reference" },
    own,
    element("h3", {}, "Examples"),
    ...examples.map(({ title, sql }) => button({ class: "row" }, () => use(sql), title)),
    element("h3", {}, "Tables"),
    ...tables.map(describe),
  );
}
