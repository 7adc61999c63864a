/** Zooming charts over time in on a range of steps. */

/** @import { Chart } from "./types.js" */
import { clamp } from "../algorithms.js";
import { button, element } from "../dom.js";
import { stepAxis, toCoordinate } from "./axes.js";
import { AXIS_LENGTH } from "./plot_area.js";

/** The range of steps that a tab's charts show, and its buttons. The range follows the playhead. */
export class StepZoom {
  #player;
  #onChange;
  #resetButton = button({ class: "text", hidden: "" }, () => this.reset(), "Show the whole run");
  #zoomInButton = button({ class: "text" }, () => this.#centerOnPlayhead(0.5), "Zoom in");
  buttons = element("div", { class: "buttons zoom" }, this.#resetButton, this.#zoomInButton);

  /** @param {Player} player @param {() => void} onChange */
  constructor(player, onChange) {
    this.#player = player;
    this.#onChange = onChange;
    this.range = player.steps.range;
    const keepPlayheadInView = () => {
      const { first, last } = this.range;
      if (player.shownStep < first || player.shownStep > last) this.#centerOnPlayhead(1);
    };
    player.store.watch(() => [player.shownStep], keepPlayheadInView);
  }

  get isZoomed() {
    const whole = this.#player.steps.range;
    return this.range.first !== whole.first || this.range.last !== whole.last;
  }

  /** Show a range, widened so that its ends are two different recorded steps.
   * @param {StepRange} range */
  zoomTo({ first, last }) {
    const { steps, run } = this.#player;
    const start = steps.indexOf(Math.min(first, run.last_step - 1));
    const end = Math.max(steps.indexOf(last - 1) + 1, start + 1);
    this.range = { first: steps.stepAt(start), last: steps.stepAt(end) };
    this.#resetButton.hidden = !this.isZoomed;
    this.#onChange();
  }

  reset() {
    this.zoomTo(this.#player.steps.range);
  }

  /** @param {number} scale The new width, as a fraction of the current one. */
  #centerOnPlayhead(scale) {
    const { shownStep, run } = this.#player;
    const width = Math.ceil((this.range.last - this.range.first) * scale);
    const first = clamp(Math.round(shownStep - width / 2), run.first_step, run.last_step - width);
    this.zoomTo({ first, last: first + width });
  }
}

/** Return a chart over time, magnified to a range of steps. Other charts are returned unchanged.
 * @param {Chart} chart @param {StepRange} range @param {number} step The playhead's step.
 * @returns {Chart} */
export function magnifyChart(chart, range, step) {
  if (chart.now === null) return chart;
  const [whole, ...otherAxes] = chart.axes;
  const x = stepAxis(range, whole.clock);
  const [[start, end], limits] = [x, whole].map((axis) => axis.times ?? [axis.start, axis.end]);
  const [offset, right] = limits.map((position) => toCoordinate({ start, end }, position));
  const scale = (right - offset) / AXIS_LENGTH;
  const marks = chart.marks.map((mark) => {
    const deltas = mark.deltas.map((delta, index) => (index % 2 ? delta : delta * scale));
    if (deltas.length) deltas[0] += offset;
    return { ...mark, deltas };
  });
  return { ...chart, axes: [x, ...otherAxes], step, now: toCoordinate(x, step), marks };
}
