/** Finding steps, frames and pages in a run. */

import { clamp, lastIndexAtMost } from "../algorithms.js";

/** Converts between a run's steps (which may have gaps), frame indices from 0, and page numbers. */
export class StepIndex {
  /** @param {RunOutline} run */
  constructor(run) {
    this.run = run;
    this.range = { first: run.first_step, last: run.last_step };
    this.lastIndex = run.steps ? run.steps.length - 1 : run.last_step - run.first_step;
    this.gaps = (run.steps ?? []).flatMap((_, index) => this.gapAfter(index) ?? []);
    this.lastPage = this.pageOf(this.lastIndex);
  }

  /** @param {number} index */
  stepAt(index) {
    const clamped = clamp(index, 0, this.lastIndex);
    return this.run.steps?.[clamped] ?? this.run.first_step + clamped;
  }

  /** Return the index of the frame at or before `step`, or 0 if there is none.
   * @param {number} step */
  indexOf(step) {
    const { steps, first_step } = this.run;
    const index = steps ? lastIndexAtMost(steps, step) : Math.floor(step) - first_step;
    return clamp(index, 0, this.lastIndex);
  }

  /** Return the range of unrecorded steps between a frame and the next, or null.
   * @param {number} index @returns {StepRange | null} */
  gapAfter(index) {
    const [first, last] = [this.stepAt(index) + 1, this.stepAt(index + 1) - 1];
    return first <= last ? { first, last } : null;
  }

  /** Return how far through the run `step` is, from 0 to 1. @param {number} step */
  fractionOf(step) {
    return (step - this.run.first_step) / (this.run.last_step - this.run.first_step || 1);
  }

  /** @param {number} fraction */
  stepAtFraction(fraction) {
    const { first_step, last_step } = this.run;
    return this.stepAt(this.indexOf(Math.round(first_step + fraction * (last_step - first_step))));
  }

  /** @param {number} index */
  pageOf(index) {
    return Math.floor(index / this.run.page_frames);
  }
}
