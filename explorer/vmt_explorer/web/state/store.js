/** The one value that decides what the page shows. */

/** @import { Finding } from "../types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Camera } from "../world/camera.js" */
/** @import { Staging } from "../world/staging.js" */
import { FITTED } from "../world/camera.js";
import { firstTheme } from "./theme.js";

/**
 * @typedef {object} State
 * @property {number} position Counts frames from 0, and lies between two while gliding.
 * @property {Moment | null} moment What is on show. It lags `position` while frames load.
 * @property {string | null} missed A step that was asked for and has no frame, until the next move.
 * @property {boolean} playing
 * @property {boolean} reverse
 * @property {number} speed
 * @property {number[]} loop No frames, the first of a loop being set, or both its ends.
 * @property {string | null} agent
 * @property {string} view
 * @property {string | null} diagram Null for the run's first.
 * @property {Staging | null} staging Only in a lesson's scene.
 * @property {string} theme
 * @property {string[]} overlays
 * @property {string | null} colorBy
 * @property {string | null} sizeBy
 * @property {Camera} camera
 * @property {Finding[]} findings
 */

/** @returns {State} */
export function firstState() {
  return {
    position: 0,
    moment: null,
    missed: null,
    playing: false,
    reverse: false,
    speed: 1,
    loop: [],
    agent: null,
    view: "world",
    diagram: null,
    staging: null,
    theme: firstTheme(),
    overlays: ["targets", "partners", "homes"],
    colorBy: null,
    sizeBy: null,
    camera: FITTED,
    findings: [],
  };
}

export class Store {
  /** @type {(() => void)[]} */
  #watchers = [];
  #due = false;

  /** @param {State} state */
  constructor(state) {
    this.state = state;
  }

  /** Nothing is shown of any later change. */
  close() {
    this.#watchers = [];
  }

  /** @param {Partial<State>} changes */
  update(changes) {
    this.state = { ...this.state, ...changes };
    if (this.#due) return;
    this.#due = true;
    queueMicrotask(() => {
      this.#due = false;
      for (const watcher of this.#watchers) watcher();
    });
  }

  /**
   * Call `show` now, and again whenever one of the values that `pick` lists has changed.
   * @param {(state: State) => unknown[]} pick
   * @param {(state: State) => void} show
   */
  watch(pick, show) {
    /** @type {unknown[] | null} */
    let seen = null;
    const watcher = () => {
      const now = pick(this.state);
      if (seen?.every((value, rank) => value === now[rank])) return;
      seen = now;
      show(this.state);
    };
    this.#watchers.push(watcher);
    watcher();
  }
}
