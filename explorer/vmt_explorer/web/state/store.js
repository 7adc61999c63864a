/** The view state that decides what the page shows, and the store that notifies its watchers. */

/** @import { Finding } from "../types.js" */
/** @import { Camera } from "../world/camera.js" */
/** @import { Highlight } from "../world/agents.js" */
import { FIT_WORLD_CAMERA } from "../world/camera.js";
import { initialTheme } from "./theme.js";

/**
 * @typedef {object} ViewState
 * @property {number} position The frame index, from 0; fractional between two frames.
 * @property {Moment | null} moment The moment on screen. It lags `position` while frames load.
 * @property {string | null} missingStep The step last requested, if it has no frame.
 * @property {boolean} playing
 * @property {boolean} reverse
 * @property {number} speed
 * @property {number[]} loop Frame indices: none, the loop's start, or its start and end.
 * @property {string | null} agent
 * @property {string} view
 * @property {string | null} diagram The chosen diagram's name, or null for the run's first.
 * @property {Highlight | null} highlight The agents to highlight; set only in a lesson's scene.
 * @property {string} theme
 * @property {string[]} overlays
 * @property {string | null} colorBy
 * @property {string | null} sizeBy
 * @property {Camera} camera
 * @property {Finding[]} findings
 */

/** @returns {ViewState} */
export function initialState() {
  return {
    position: 0,
    moment: null,
    missingStep: null,
    playing: false,
    reverse: false,
    speed: 1,
    loop: [],
    agent: null,
    view: "world",
    diagram: null,
    highlight: null,
    theme: initialTheme(),
    overlays: ["targets", "partners", "homes"],
    colorBy: null,
    sizeBy: null,
    camera: FIT_WORLD_CAMERA,
    findings: [],
  };
}

export class Store {
  /** @type {(() => void)[]} */
  #watchers = [];
  #isNotificationQueued = false;

  /** @param {ViewState} state */
  constructor(state) {
    this.state = state;
  }

  /** Remove all watchers, so that later updates change nothing on screen. */
  close() {
    this.#watchers = [];
  }

  /** @param {Partial<ViewState>} changes */
  update(changes) {
    this.state = { ...this.state, ...changes };
    if (this.#isNotificationQueued) return;
    this.#isNotificationQueued = true;
    queueMicrotask(() => {
      this.#isNotificationQueued = false;
      for (const watcher of this.#watchers) watcher();
    });
  }

  /** Call `show` now, and again whenever one of the values that `pick` returns has changed.
   * @param {(state: ViewState) => unknown[]} pick @param {(state: ViewState) => void} show */
  watch(pick, show) {
    /** @type {unknown[] | null} */
    let previous = null;
    const watcher = () => {
      const now = pick(this.state);
      if (previous?.every((value, index) => value === now[index])) return;
      previous = now;
      show(this.state);
    };
    this.#watchers.push(watcher);
    watcher();
  }

  /** Keep a button's `aria-pressed` attribute in sync with `isOn`, and return the button.
   * @param {HTMLElement} button @param {(state: ViewState) => boolean} isOn */
  bindPressed(button, isOn) {
    const show = () => button.setAttribute("aria-pressed", `${isOn(this.state)}`);
    this.watch((state) => [isOn(state)], show);
    return button;
  }
}
