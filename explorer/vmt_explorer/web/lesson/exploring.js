/** A stop in a lesson: the whole player on one of its runs, under a bar that leads back. */

/** @import { Player } from "../state/player.js" */
/** @import { Source } from "../types.js" */
/** @import { Presenter } from "./presenter.js" */
/** @import { Stop } from "./types.js" */
import { startPlayer } from "../app.js";
import { DIAGRAMS_TOOL } from "../diagrams/tool.js";
import { button, byId, element } from "../dom.js";

/** A player is built for one run, so each stop gets a new one in a fresh copy of the page. */
export class Exploring {
  /** @type {Player | null} */
  player = null;
  run = 0;
  /** @type {Element[]} */
  #parts = [...document.querySelectorAll("body > :not(script, #message)")];
  #blank = this.#parts.map((part) => part.cloneNode(true));
  #sources;
  #presenter;

  /** @param {Source[]} sources @param {Presenter} presenter */
  constructor(sources, presenter) {
    this.#sources = sources;
    this.#presenter = presenter;
  }

  /** Without a `step` and a `state`, those are the address's.
   * @param {Pick<Stop, "run"> & Partial<Stop>} stop */
  start({ run, step, state }) {
    const place = `scene=${this.#presenter.scene.number}&run=${run}`;
    // So that a phone's Back button returns to the scene, and does not leave the lesson.
    if (!this.player && step !== undefined) history.pushState(null, "", `#${place}`);
    this.player?.stop();
    for (const part of this.#parts) part.remove();
    this.run = run;
    const copies = this.#blank.map((part) => /** @type {Element} */ (part.cloneNode(true)));
    this.#parts = [this.#bar(), ...copies];
    document.body.prepend(...this.#parts);
    document.body.dataset.mode = "exploring";
    const opening = step === undefined ? undefined : { step, state };
    this.player = startPlayer(this.#sources[run], DIAGRAMS_TOOL, { place, opening });
  }

  /** The same moment of another run. @param {number} run */
  switchTo(run) {
    if (!this.player) return;
    const { agent, view, diagram, overlays, colorBy, sizeBy, camera, speed, theme } =
      this.player.store.state;
    const state = { agent, view, diagram, overlays, colorBy, sizeBy, camera, speed, theme };
    const hadFocus = byId("futures").contains(document.activeElement);
    this.start({ run, step: this.player.shownStep, state });
    if (hadFocus) byId("futures").querySelectorAll("button")[run].focus();
  }

  /** Back to the scene. */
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

  #bar() {
    const { lesson, scene } = this.#presenter;
    const runs = lesson.runs.map((name, run) => {
      const about = { "aria-pressed": `${run === this.run}`, title: `${name} (F)` };
      return button(about, () => this.switchTo(run), name);
    });
    const about = { id: "return", class: "text primary", title: "Back to the lesson (Enter)" };
    return element(
      "nav",
      { id: "stop", "aria-label": "Lesson" },
      button(about, () => this.end(), `← Scene ${scene.number}`),
      element("div", { id: "futures" }, ...(runs.length > 1 ? runs : [])),
    );
  }
}
