/** What was typed into the SQL console. It outlasts a reload, and a click on an example. */

import { recall, remember } from "../state/storage.js";

const KEY = "vmt-sql";
const MOST_SET_ASIDE = 10;

export class Drafts {
  /** In the editor; null until it has held anything.
   * @type {string | null} */
  text = null;
  /** Whether that is the user's own, and whether it has been run as it stands. */
  typed = false;
  ran = false;
  /** Typed queries that another took the place of, the latest first.
   * @type {string[]} */
  setAside = [];

  constructor() {
    Object.assign(this, JSON.parse(recall("sessionStorage", KEY) ?? "{}"));
  }

  /** @param {Partial<Pick<Drafts, "text" | "typed" | "ran" | "setAside">>} changes */
  update(changes) {
    remember("sessionStorage", KEY, JSON.stringify(Object.assign(this, changes)));
  }

  /** @param {string} text */
  replace(text) {
    const own = this.typed && this.text?.trim() ? [this.text] : [];
    const setAside = [...new Set([...own, ...this.setAside])].slice(0, MOST_SET_ASIDE);
    this.update({ text, typed: false, setAside });
  }
}
