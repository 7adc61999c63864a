/** The playback clock, which also loads the frames at its position. */

/** @import { Store } from "./store.js" */
import { clamp } from "../algorithms.js";
import { PageCache } from "../data/pages.js";
import { latestOnly } from "../data/requests.js";
import { StepIndex } from "../data/steps.js";
import { formatInteger } from "../format.js";

export const STEPS_PER_SECOND = 4;
const MAX_TICK_SECONDS = 0.25;
export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 100];

export class Player {
  #animationFrame = 0;
  /** @type {Map<string, import("../types.js").OverlayHistory>} */
  #histories = new Map();
  #abortController = new AbortController();
  /** Aborted when this player stops. Pass it to event listeners that should be removed then. */
  signal = this.#abortController.signal;

  /** @param {DataSource} source @param {Store} store
   * @param {Record<string, string>} urlParameters What the URL holds besides the player's state. */
  constructor(source, store, urlParameters = {}) {
    this.urlParameters = urlParameters;
    this.source = source;
    this.store = store;
    this.run = source.run;
    this.steps = new StepIndex(source.run);
    this.pages = new PageCache(source, this.steps);
  }

  /** The step at the playback position, rounded up while between two steps. */
  get step() {
    return this.steps.stepAt(this.#index);
  }

  /** The step on screen. It lags behind `step` while frames are loading. */
  get shownStep() {
    return this.store.state.moment?.frame.step ?? this.step;
  }

  get #index() {
    return Math.ceil(this.store.state.position);
  }

  /** Return what an overlay counts. It is empty until it has loaded, when `onLoad` is called.
   * @param {string} overlay @param {() => void} onLoad */
  overlayHistory(overlay, onLoad) {
    const history = this.#histories.get(overlay) ?? { steps: [], rows: [] };
    if (!this.#histories.has(overlay)) {
      this.#histories.set(overlay, history);
      this.source.overlayHistory(overlay).then((loaded) => {
        this.#histories.set(overlay, loaded);
        onLoad();
      });
    }
    return history;
  }

  /** @param {(loading: Promise<void>) => Promise<void>} showWait Is given each load of frames. */
  start(showWait = (loading) => loading) {
    const { store, pages } = this;
    const load = latestOnly(async (/** @type {number} */ position) => {
      await showWait(pages.load(position));
      store.update({ moment: pages.moment(store.state.position) ?? pages.moment(position) });
    });
    store.watchFields(["position"], ({ position }) => {
      const moment = pages.moment(position);
      if (moment) store.update({ moment });
      else load(position);
    });
    store.watch(
      (state) => [state.playing && this.steps.pageOf(state.position), state.reverse],
      ({ playing, position, reverse }) => {
        const ahead = position + (reverse ? -1 : 1) * this.run.page_frames;
        if (playing) pages.load(clamp(Math.round(ahead), 0, this.steps.lastIndex));
      },
    );
  }

  /** Stop this player permanently. Deselecting the agent discards any account still loading. */
  stop() {
    this.store.close();
    this.pause();
    this.store.update({ agent: null });
    this.#abortController.abort();
  }

  /** @param {number} step */
  seek(step) {
    const position = this.steps.indexOf(step);
    const missingStep = this.steps.stepAt(position) === step ? null : formatInteger(step);
    this.store.update({ position, missingStep });
  }

  /** Pause playback and seek to `step`. @param {number} step */
  pauseAt(step) {
    this.pause();
    this.seek(step);
  }

  /** @param {number} frames */
  stepBy(frames) {
    this.pauseAt(this.steps.stepAt(this.#index + frames));
  }

  pause() {
    cancelAnimationFrame(this.#animationFrame);
    this.store.update({ playing: false, position: this.#index });
  }

  /** Start playback, from the opposite end if the position is already at the end.
   * @param {boolean} reverse */
  play(reverse) {
    const [start, end] = reverse ? [this.steps.lastIndex, 0] : [0, this.steps.lastIndex];
    const position = this.store.state.position === end ? start : this.store.state.position;
    this.store.update({ playing: true, reverse, missingStep: null, position });
    cancelAnimationFrame(this.#animationFrame);
    this.#scheduleTick(performance.now());
  }

  /** @param {number} notches */
  changeSpeed(notches) {
    const index = SPEEDS.indexOf(this.store.state.speed) + notches;
    this.store.update({ speed: SPEEDS[clamp(index, 0, SPEEDS.length - 1)] });
  }

  /** Set the loop's start on the first call and its end on the second. The third call clears it. */
  setLoopPoint() {
    const { loop } = this.store.state;
    const clears = loop.length === 2 || loop[0] === this.#index;
    this.store.update({ loop: clears ? [] : [...loop, this.#index].sort((a, b) => a - b) });
  }

  /** @param {number} previous */
  #scheduleTick(previous) {
    this.#animationFrame = requestAnimationFrame((now) => {
      // The clock waits for frames that are still loading.
      if (this.pages.moment(this.store.state.position)) {
        this.#advance(clamp((now - previous) / 1000, 0, MAX_TICK_SECONDS));
      }
      if (this.store.state.playing) this.#scheduleTick(now);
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
