/** @import { Run, Series, Span } from "../types.js" */

/** The position of the last of the sorted values that is at most `value`, or −1.
 * @param {number[]} sorted @param {number} value */
export function rankOf(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** For each point of a series, whether a line starts there.
 * @param {Series} series */
export function lineStarts({ steps, after_gaps }) {
  const parted = new Set(after_gaps);
  return steps.map((step, rank) => rank === 0 || parted.has(step));
}

/** Steps may start anywhere and have gaps; frames are counted from 0, and come in pages. */
export class Steps {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.lastIndex = run.steps ? run.steps.length - 1 : run.last_step - run.first_step;
    this.gaps = (run.steps ?? []).flatMap((_, index) => this.gapAfter(index) ?? []);
    this.lastPage = this.pageOf(this.lastIndex);
  }

  /** @param {number} index */
  at(index) {
    const within = Math.min(Math.max(index, 0), this.lastIndex);
    return this.run.steps?.[within] ?? this.run.first_step + within;
  }

  /** The frame at or before a step; the first, if there is none.
   * @param {number} step */
  indexOf(step) {
    const { steps, first_step } = this.run;
    const index = steps ? rankOf(steps, step) : Math.floor(step) - first_step;
    return Math.min(Math.max(index, 0), this.lastIndex);
  }

  /** The steps that are missing between a frame and the next.
   * @param {number} index @returns {Span | null} */
  gapAfter(index) {
    const [first, last] = [this.at(index) + 1, this.at(index + 1) - 1];
    return first <= last ? { first, last } : null;
  }

  /** How far through the run a step is, from 0 to 1.
   * @param {number} step */
  shareOf(step) {
    return (step - this.run.first_step) / (this.run.last_step - this.run.first_step || 1);
  }

  /** @param {number} share */
  atShare(share) {
    const { first_step, last_step } = this.run;
    return this.at(this.indexOf(Math.round(first_step + share * (last_step - first_step))));
  }

  /** @param {number} index */
  pageOf(index) {
    return Math.floor(index / this.run.page_frames);
  }

  /** @param {number} page @returns {Span} */
  spanOf(page) {
    const start = page * this.run.page_frames;
    return { first: this.at(start), last: this.at(start + this.run.page_frames - 1) };
  }
}
