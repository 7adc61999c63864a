/** A cache of the most recently used pages of frames. */

/** @import { FramePage } from "../types.js" */
/** @import { StepIndex } from "./steps.js" */
import { cached } from "./requests.js";

const MAX_CACHED_PAGES = 8;

/** A point in playback, `progress` (0 to 1) of the way from the frame `before` to `frame`. `index`
 * is the frame's position in the run, and `page` is the page that holds it.
 * @typedef {{index: number, frame: Frame, before: Frame, progress: number,
 *   page: FramePage}} Moment */

export class PageCache {
  /** @type {Map<number, FramePage>} */
  #loaded = new Map();
  #steps;
  #fetchPage;

  /** @param {DataSource} source @param {StepIndex} steps */
  constructor(source, steps) {
    this.#steps = steps;
    this.#fetchPage = cached(MAX_CACHED_PAGES, source.page);
  }

  /** Load the pages that `moment(position)` needs. @param {number} position */
  async load(position) {
    for (const index of new Set([Math.floor(position), Math.ceil(position)])) {
      const pageNumber = this.#steps.pageOf(index);
      const page = await this.#fetchPage(pageNumber);
      this.#loaded.delete(pageNumber);
      this.#loaded.set(pageNumber, page);
    }
    for (const old of [...this.#loaded.keys()].slice(0, -MAX_CACHED_PAGES))
      this.#loaded.delete(old);
  }

  /** @param {number} index */
  frame(index) {
    const page = this.#loaded.get(this.#steps.pageOf(index));
    return page?.frames[index % this.#steps.run.page_frames];
  }

  /** Return the moment at a playback position, or null if its frames are not loaded.
   * @param {number} position @returns {Moment | null} */
  moment(position) {
    const index = Math.ceil(position);
    const page = this.#loaded.get(this.#steps.pageOf(index));
    const [before, frame] = [this.frame(Math.floor(position)), this.frame(index)];
    if (!page || !before || !frame) return null;
    // Movement is not interpolated across a gap, because the path taken is unknown.
    const progress = this.#steps.gapAfter(index - 1) ? 1 : position - index + 1;
    return { index, frame, before, progress, page };
  }
}
