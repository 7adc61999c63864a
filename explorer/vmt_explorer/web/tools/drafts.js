/** The queries typed into the SQL console, kept across reloads and when an example replaces one. */

import { readStorage, writeStorage } from "../state/storage.js";

const STORAGE_KEY = "vmt-sql";
const MAX_REPLACED_QUERIES = 10;

export class SqlDrafts {
  /** The editor's text, or null if it has never had any. @type {string | null} */
  text = null;
  /** Whether the user typed the text, as opposed to choosing an example. */
  typed = false;
  /** Whether the text has been run since it was last edited. */
  ran = false;
  /** Typed queries that were replaced by another, most recent first. @type {string[]} */
  replaced = [];

  constructor() {
    Object.assign(this, JSON.parse(readStorage("sessionStorage", STORAGE_KEY) ?? "{}"));
  }

  /** @param {Partial<Pick<SqlDrafts, "text" | "typed" | "ran" | "replaced">>} changes */
  update(changes) {
    writeStorage("sessionStorage", STORAGE_KEY, JSON.stringify(Object.assign(this, changes)));
  }

  /** @param {string} text */
  replace(text) {
    const typedQuery = this.typed && this.text?.trim() ? [this.text] : [];
    const replaced = [...new Set([...typedQuery, ...this.replaced])].slice(0, MAX_REPLACED_QUERIES);
    this.update({ text, typed: false, replaced });
  }
}
