/** A lesson's sound, which is off until the reader presses its button. */

import { button, byId } from "../dom.js";
import { showMessage } from "../panels/message.js";

export class SceneSound {
  button = button({ id: "sound", "aria-label": "Sound", title: "Sound on or off (U)" }, () =>
    this.toggle(),
  );
  /** One element plays every scene, because Safari lets it play only after a tap has started it. */
  element = document.createElement("audio");
  #isOn = false;
  /** The number of the current scene's sound among the page's, if it has one.
   * @type {number | null} */
  #track = null;

  /** @param {boolean} exists Whether any scene has a sound. */
  constructor(exists) {
    this.button.hidden = !exists;
    this.#updateButton();
  }

  /** Turn the sound off, or turn it on and play the current scene's from its start. */
  toggle() {
    if (this.button.hidden) return;
    this.#isOn = !this.#isOn;
    this.#updateButton();
    this.start(this.#track);
  }

  /** Stop any sound and, if sound is on, play this one. @param {number | null} track */
  start(track) {
    this.#track = track;
    this.pause();
    if (!this.#isOn || track === null) return;
    this.element.src = `data:audio/mpeg;base64,${byId(`data-sound-${track}`).textContent}`;
    this.resume();
  }

  pause() {
    this.element.pause();
  }

  /** Go on with the current scene's sound, unless it has ended. */
  resume() {
    if (!this.#isOn || this.#track === null || this.element.ended) return;
    this.element.play().catch(({ name }) => {
      // This error only means that the reader has moved on before the sound began.
      if (name !== "AbortError") showMessage("This browser or site does not let the sound play.");
    });
  }

  #updateButton() {
    this.button.dataset.icon = this.#isOn ? "sound" : "mute";
    this.button.ariaPressed = `${this.#isOn}`;
  }
}
