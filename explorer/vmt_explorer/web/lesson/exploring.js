/** A lesson's Explore mode: the full player on one of its runs, under a bar that leads back. */

/** @import { Presenter } from "./presenter.js" */
/** @import { ExploreStart } from "./types.js" */
import { startPlayer } from "../app.js";
import { DIAGRAMS_TOOL } from "../diagrams/tool.js";
import { button, byId, element } from "../dom.js";

/** Starts and ends Explore mode. A player serves one run, so each gets a fresh copy of the page. */
export class ExploreMode {
  /** @type {Player | null} */
  player = null;
  run = 0;
  /** @type {Element[]} */
  #parts = [...document.querySelectorAll("body > :not(script, #message)")];
  #templates = this.#parts.map((part) => part.cloneNode(true));
  #sources;
  #presenter;

  /** @param {DataSource[]} sources @param {Presenter} presenter */
  constructor(sources, presenter) {
    this.#sources = sources;
    this.#presenter = presenter;
  }

  /** Start exploring a run. If `step` and `state` are not given, they are read from the URL.
   * @param {Pick<ExploreStart, "run"> & Partial<ExploreStart>} stop */
  start({ run, step, state }) {
    const urlPrefix = `scene=${this.#presenter.scene.number}&run=${run}`;
    // So that a phone's Back button returns to the scene, and does not leave the lesson.
    if (!this.player && step !== undefined) history.pushState(null, "", `#${urlPrefix}`);
    this.player?.stop();
    for (const part of this.#parts) part.remove();
    this.run = run;
    const copies = this.#templates.map((part) => /** @type {Element} */ (part.cloneNode(true)));
    this.#parts = [this.#buildBar(), ...copies];
    document.body.prepend(...this.#parts);
    document.body.dataset.mode = "exploring";
    const opening = step === undefined ? undefined : { step, state };
    this.player = startPlayer(this.#sources[run], DIAGRAMS_TOOL, { urlPrefix, opening });
  }

  /** Switch to another run, keeping the same step and view. @param {number} run */
  switchTo(run) {
    if (!this.player) return;
    const { agent, view, diagram, overlays, colorBy, sizeBy, camera, speed, theme } =
      this.player.store.state;
    const state = { agent, view, diagram, overlays, colorBy, sizeBy, camera, speed, theme };
    const hadFocus = byId("run-tabs").contains(document.activeElement);
    this.start({ run, step: this.player.shownStep, state });
    if (hadFocus) byId("run-tabs").querySelectorAll("button")[run].focus();
  }

  /** Leave Explore mode and return to the lesson's scene. */
  end() {
    if (!this.player) return;
    this.#presenter.store.update({ theme: this.player.store.state.theme });
    this.player.stop();
    this.player = null;
    const hadFocus = document.activeElement !== document.body;
    document.body.dataset.mode = "lesson";
    if (hadFocus) byId("next").focus();
    this.#presenter.resume();
  }

  #buildBar() {
    const { lesson, scene } = this.#presenter;
    const runs = lesson.runs.map((name, run) => {
      const attributes = { "aria-pressed": `${run === this.run}`, title: `${name} (F)` };
      return button(attributes, () => this.switchTo(run), name);
    });
    const attributes = { id: "return", class: "text primary", title: "Back to the lesson (Enter)" };
    return element(
      "nav",
      { id: "explore-bar", "aria-label": "Lesson" },
      button(attributes, () => this.end(), `← Scene ${scene.number}`),
      element("div", { id: "run-tabs" }, ...(runs.length > 1 ? runs : [])),
    );
  }
}
