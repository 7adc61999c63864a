/** The few pages of frames that are in memory. */

/** @import { Frame, Page, Source } from "../types.js" */
/** @import { Steps } from "./steps.js" */
import { remembering } from "./requests.js";

const PAGES_KEPT = 8;

/**
 * `progress` of the way from `before` to `frame`, which is number `index` and lies in `page`.
 * @typedef {{index: number, frame: Frame, before: Frame, progress: number, page: Page}} Moment
 */

export class Pages {
  /** @type {Map<number, Page>} */
  #loaded = new Map();
  #steps;
  #fetch;

  /** @param {Source} source @param {Steps} steps */
  constructor(source, steps) {
    this.#steps = steps;
    this.#fetch = remembering(PAGES_KEPT, (/** @type {number} */ n) =>
      source.page(steps.spanOf(n)),
    );
  }

  /** Bring in what `moment` needs for a position.
   * @param {number} position */
  async load(position) {
    for (const index of new Set([Math.floor(position), Math.ceil(position)])) {
      const number = this.#steps.pageOf(index);
      const page = await this.#fetch(number);
      this.#loaded.delete(number);
      this.#loaded.set(number, page);
    }
    for (const old of [...this.#loaded.keys()].slice(0, -PAGES_KEPT)) this.#loaded.delete(old);
  }

  /** @param {number} index */
  frame(index) {
    const page = this.#loaded.get(this.#steps.pageOf(index));
    return page?.frames[index % this.#steps.run.page_frames];
  }

  /** Null unless its frames are loaded.
   * @param {number} position @returns {Moment | null} */
  moment(position) {
    const index = Math.ceil(position);
    const page = this.#loaded.get(this.#steps.pageOf(index));
    const [before, frame] = [this.frame(Math.floor(position)), this.frame(index)];
    if (!page || !before || !frame) return null;
    // Nothing glides across missing steps, since nobody knows the way that it took.
    const progress = this.#steps.gapAfter(index - 1) ? 1 : position - index + 1;
    return { index, frame, before, progress, page };
  }
}
