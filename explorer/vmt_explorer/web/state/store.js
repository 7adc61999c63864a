/** The view state that decides what the page shows, and the store that notifies its watchers. */

import { FIT_WORLD_CAMERA } from "../world/camera.js";
import { initialTheme } from "./theme.js";

/** @typedef {ReturnType<typeof initialState>} ViewState */
/** @typedef {{ranges: number[][],
 *   page: ((number: number) => Promise<Record<number, string[]>>) | null}} Search */

export function initialState() {
  return {
    /** The frame index, from 0. It is fractional between two frames. */
    position: 0,
    /** The moment on screen. It lags behind `position` while frames load. */
    moment: /** @type {Moment | null} */ (null),
    /** The step last requested, if it has no frame. */
    missingStep: /** @type {string | null} */ (null),
    playing: false,
    reverse: false,
    speed: 1,
    /** Frame indices: none, the loop's start, or its start and end. */
    loop: /** @type {number[]} */ ([]),
    agent: /** @type {string | null} */ (null),
    /** The agent under the pointer. */
    hovered: /** @type {string | null} */ (null),
    view: "world",
    /** The chosen diagram's name, or null for the run's first. */
    diagram: /** @type {string | null} */ (null),
    /** Set only in a lesson's scene. */
    highlight: /** @type {import("../world/agents.js").Highlight | null} */ (null),
    /** The explorer's search: the ranges of steps that match, and a loader of each page's ids. */
    search: /** @type {Search | null} */ (null),
    /** The agents that match the search in the frame on screen. */
    matching: /** @type {Set<string> | null} */ (null),
    theme: initialTheme(),
    overlays: ["targets", "partners", "homes", "payments"],
    colorBy: /** @type {string | null} */ (null),
    sizeBy: /** @type {string | null} */ (null),
    camera: FIT_WORLD_CAMERA,
    /** The `dots` of the world as it was last painted, joined by spaces, for the legend. */
    dots: "",
    findings: /** @type {import("../types.js").Finding[]} */ ([]),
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

  /** Call `show` now, and again whenever one of these fields has changed.
   * @param {(keyof ViewState)[]} fields @param {(state: ViewState) => void} show */
  watchFields(fields, show) {
    this.watch((state) => fields.map((name) => state[name]), show);
  }

  /** Call `show` for each new frame on screen, and whenever one of these fields has changed.
   * @param {(keyof ViewState)[]} fields @param {(moment: Moment, state: ViewState) => void} show */
  watchFrames(fields, show) {
    this.watch(
      (state) => [state.moment?.frame, ...fields.map((name) => state[name])],
      (state) => state.moment && show(state.moment, state),
    );
  }

  /** Keep a button's `aria-pressed` attribute in sync with `isOn`, and return the button.
   * @param {HTMLElement} button @param {(state: ViewState) => boolean} isOn */
  bindPressed(button, isOn) {
    const show = () => button.setAttribute("aria-pressed", `${isOn(this.state)}`);
    this.watch((state) => [isOn(state)], show);
    return button;
  }
}
