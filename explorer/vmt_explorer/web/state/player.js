/** The playback clock, and the loading of whatever it points at. */

/** @import { Source } from "../types.js" */
/** @import { Store } from "./store.js" */
import { clamp } from "../canvas.js";
import { Pages } from "../data/pages.js";
import { latestOnly } from "../data/requests.js";
import { Steps } from "../data/steps.js";
import { figure } from "../format.js";

const STEPS_PER_SECOND = 4;
const LONGEST_TICK_SECONDS = 0.25;
export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 100];

export class Player {
  #tick = 0;
  #life = new AbortController();
  /** For listeners that are to end when this player does. */
  signal = this.#life.signal;

  /** @param {Source} source @param {Store} store
   * @param {string} place What its address begins with, in a lesson. */
  constructor(source, store, place = "") {
    this.place = place;
    this.source = source;
    this.store = store;
    this.run = source.run;
    this.steps = new Steps(source.run);
    this.pages = new Pages(source, this.steps);
  }

  /** The step that is under way or has just ended. */
  get step() {
    return this.steps.at(this.#index);
  }

  /** The step that every part of the page shows. It lags `step` while frames are on their way. */
  get shownStep() {
    return this.store.state.moment?.frame.step ?? this.step;
  }

  get #index() {
    return Math.ceil(this.store.state.position);
  }

  start() {
    const { store, pages } = this;
    const load = latestOnly(async (/** @type {number} */ position) => {
      await pages.load(position);
      store.update({ moment: pages.moment(store.state.position) ?? pages.moment(position) });
    });
    store.watch(
      (state) => [state.position],
      ({ position }) => {
        const moment = pages.moment(position);
        if (moment) store.update({ moment });
        else load(position);
      },
    );
    store.watch(
      (state) => [state.playing && this.steps.pageOf(state.position), state.reverse],
      ({ playing, position, reverse }) => {
        const ahead = position + (reverse ? -1 : 1) * this.run.page_frames;
        if (playing) pages.load(clamp(Math.round(ahead), 0, this.steps.lastIndex));
      },
    );
  }

  /** For good. With no agent selected, an account that is still on its way is dropped. */
  stop() {
    this.store.close();
    this.pause();
    this.store.update({ agent: null });
    this.#life.abort();
  }

  /** @param {number} step */
  seek(step) {
    const position = this.steps.indexOf(step);
    this.store.update({ position, missed: this.steps.at(position) === step ? null : figure(step) });
  }

  /** Pause at a step. @param {number} step */
  visit(step) {
    this.pause();
    this.seek(step);
  }

  /** @param {number} frames */
  stepBy(frames) {
    this.visit(this.steps.at(this.#index + frames));
  }

  pause() {
    cancelAnimationFrame(this.#tick);
    this.store.update({ playing: false, position: this.#index });
  }

  /** Play, from the other end if there is no way to go on.
   * @param {boolean} reverse */
  play(reverse) {
    const [start, end] = reverse ? [this.steps.lastIndex, 0] : [0, this.steps.lastIndex];
    const { position } = this.store.state;
    this.store.update({
      playing: true,
      reverse,
      missed: null,
      position: position === end ? start : position,
    });
    cancelAnimationFrame(this.#tick);
    this.#tickAfter(performance.now());
  }

  /** @param {number} notches */
  shiftSpeed(notches) {
    const rank = SPEEDS.indexOf(this.store.state.speed) + notches;
    this.store.update({ speed: SPEEDS[clamp(rank, 0, SPEEDS.length - 1)] });
  }

  /** The first mark starts a loop, the second ends it, and the third clears it. */
  markLoop() {
    const { loop } = this.store.state;
    const over = loop.length === 2 || loop[0] === this.#index;
    this.store.update({ loop: over ? [] : [...loop, this.#index].sort((a, b) => a - b) });
  }

  /** @param {number} then */
  #tickAfter(then) {
    this.#tick = requestAnimationFrame((now) => {
      // The clock waits for frames that are still on their way.
      if (this.pages.moment(this.store.state.position)) {
        this.#advance(clamp((now - then) / 1000, 0, LONGEST_TICK_SECONDS));
      }
      if (this.store.state.playing) this.#tickAfter(now);
    });
  }

  /** @param {number} seconds */
  #advance(seconds) {
    const { position, reverse, speed, loop } = this.store.state;
    const next = position + (reverse ? -1 : 1) * seconds * speed * STEPS_PER_SECOND;
    if (loop.length === 2) {
      const inside = next >= loop[0] && next <= loop[1];
      this.store.update({ position: inside ? next : loop[reverse ? 1 : 0] });
    } else {
      const playing = reverse ? next > 0 : next < this.steps.lastIndex;
      this.store.update({ position: clamp(next, 0, this.steps.lastIndex), playing });
    }
  }
}
