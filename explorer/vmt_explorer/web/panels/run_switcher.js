/** The player for a page that holds several runs, under a bar with a tab for each. */

/** @import { Child } from "../dom.js" */
import { startPlayer } from "../app.js";
import { DIAGRAMS_TOOL } from "../diagrams/tool.js";
import { button, byId, element } from "../dom.js";

/** The index of a run, and where its player opens. Without `step`, that is read from the URL.
 * @typedef {{run: number, step?: number, state?: Partial<ViewState>}} RunStart */

/** What a page adds to each player: `lead` goes before the tabs, and `parameters` into the URL.
 * @typedef {{lead?: () => Child, parameters?: () => Record<string, string>,
 *   onStart?: (player: Player, run: number) => void}} PageHooks */

/** Starts and stops players. A player serves one run, so each gets a fresh copy of the page. */
export class RunSwitcher {
  /** @type {Player | null} */
  player = null;
  run = 0;
  /** @type {Element[]} */
  #parts = [...document.querySelectorAll("body > :not(script, #message)")];
  #templates = this.#parts.map((part) => part.cloneNode(true));
  #sources;
  #names;
  #hooks;

  /** @param {DataSource[]} sources @param {string[]} names @param {PageHooks} hooks */
  constructor(sources, names, hooks) {
    this.#sources = sources;
    this.#names = names;
    this.#hooks = hooks;
  }

  /** Return the index of the run that a URL's parameters name, or −1.
   * @param {URLSearchParams} parameters */
  runIn(parameters) {
    return this.#names.findIndex((_, run) => `${run}` === parameters.get("run"));
  }

  /** @param {RunStart} start */
  start({ run, step, state }) {
    this.stop();
    for (const part of this.#parts) part.remove();
    this.run = run;
    const copies = this.#templates.map((part) => /** @type {Element} */ (part.cloneNode(true)));
    this.#parts = [this.#buildBar(), ...copies];
    document.body.prepend(...this.#parts);
    document.body.dataset.mode = "exploring";
    this.player = startPlayer(this.#sources[run], DIAGRAMS_TOOL, {
      urlParameters: { ...this.#hooks.parameters?.(), run: `${run}` },
      opening: step === undefined ? undefined : { step, state },
    });
    this.#hooks.onStart?.(this.player, run);
  }

  /** Switch to another run, keeping the step, the view and the focus.
   * @param {number} run @param {Partial<ViewState>} [changes] */
  switchTo(run, changes) {
    if (!this.player) return;
    const { agent, view, diagram, overlays, colorBy, sizeBy, camera, speed, theme } =
      this.player.store.state;
    const state = { agent, view, diagram, overlays, colorBy, sizeBy, camera, speed, theme };
    const { playing, reverse } = this.player.store.state;
    const isOnTab = byId("run-tabs").contains(document.activeElement);
    const focusedId = document.activeElement?.id;
    this.start({ run, step: this.player.shownStep, state: { ...state, ...changes } });
    if (playing) this.player.play(reverse);
    const tab = byId("run-tabs").querySelectorAll("button")[run];
    ((isOnTab && tab) || (focusedId && byId(focusedId)) || byId("track")).focus();
  }

  switchToNext() {
    if (this.#names.length > 1) this.switchTo((this.run + 1) % this.#names.length);
  }

  stop() {
    this.player?.stop();
    this.player = null;
    // A modal dialog blocks the whole page even while it is hidden.
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    for (const id of ["overlays", "appearance-menu"]) byId(id).togglePopover?.(false);
  }

  #buildBar() {
    const tabs = this.#names.map((name, run) => {
      const attributes = { "aria-pressed": `${run === this.run}`, title: `${name} (F)` };
      return button(attributes, () => this.switchTo(run), name);
    });
    return element(
      "nav",
      { id: "explore-bar", "aria-label": "Runs" },
      this.#hooks.lead?.(),
      element("div", { id: "run-tabs" }, ...(tabs.length > 1 ? tabs : [])),
    );
  }
}
