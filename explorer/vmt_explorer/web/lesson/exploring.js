/** A lesson's Explore mode: the full player on one of its runs, under a bar that leads back. */

/** @import { RunStart } from "../panels/run_switcher.js" */
/** @import { Presenter } from "./presenter.js" */
import { button, byId } from "../dom.js";
import { RunSwitcher } from "../panels/run_switcher.js";
import { changeUrl } from "../state/url.js";
import { sceneParameters } from "./places.js";
import { ignoreSecondTap } from "./taps.js";

/** The states of the history entry that exploring adds, and of the entry before it. */
const [STOP, BEFORE_STOP] = ["stop", "before stop"];

export class ExploreMode {
  #presenter;
  /** @type {Element | null} */
  #opener = null;

  /** @param {DataSource[]} sources @param {Presenter} presenter */
  constructor(sources, presenter) {
    this.#presenter = presenter;
    this.runs = new RunSwitcher(sources, presenter.lesson.runs, {
      lead: () => this.#buildReturnButton(),
      parameters: () => sceneParameters(presenter.lesson, presenter.sceneIndex),
    });
  }

  get isActive() {
    return this.runs.player !== null;
  }

  /** @param {RunStart} start */
  start(start) {
    this.#opener = document.activeElement;
    // So that a phone's Back button returns to the scene, and does not leave the lesson.
    if (start.step !== undefined && history.state !== STOP) {
      changeUrl(location.hash, { state: BEFORE_STOP });
      changeUrl(location.hash, { state: STOP, isNewEntry: true });
    }
    this.runs.start(start);
    byId("track").focus();
  }

  /** Leave Explore mode and return to the lesson's scene. */
  end() {
    if (!this.runs.player) return;
    this.#presenter.store.update({ theme: this.runs.player.store.state.theme });
    this.runs.stop();
    document.body.dataset.mode = "lesson";
    const opener = this.#opener?.closest("#lesson [tabindex], #lesson button");
    (opener instanceof HTMLElement ? opener : byId("next")).focus();
    this.#presenter.resume();
  }

  /** Handle the browser's Back if it has left the entry that exploring added, and say if it has. */
  handleBack() {
    if (history.state !== BEFORE_STOP) return false;
    changeUrl(location.hash, { state: null });
    if (this.isActive) {
      this.end();
    } else {
      // The student has left the stop already, so this entry is stale and Back goes on past it.
      this.#presenter.resume();
      history.back();
    }
    return true;
  }

  #buildReturnButton() {
    const attributes = { id: "return", class: "text primary", title: "Back to the lesson (Enter)" };
    const label = `← Scene ${this.#presenter.scene.number}`;
    return ignoreSecondTap(button(attributes, () => this.end(), label));
  }
}
