/** A small plot of a series over the run, in which a click seeks. */

/** @import { Series } from "../types.js" */
/** @import { Player } from "../state/player.js" */
import { font, prepare, themed } from "../canvas.js";
import { lineStarts, rankOf } from "../data/steps.js";
import { element, heading } from "../dom.js";
import { figure } from "../format.js";

/** @typedef {"line" | "bars" | "dots"} Form */

export class Plot {
  /** @type {Series | null} */
  #series = null;
  #canvas = element("canvas", { class: "plot", role: "img" });
  #value = element("span");
  #player;
  #style;

  /** @param {Player} player @param {{title: string, colour: string, form: Form}} style */
  constructor(player, style) {
    this.#player = player;
    this.#style = style;
    this.section = element("section", {}, heading(style.title, this.#value), this.#canvas);
    this.#canvas.setAttribute("aria-label", `${style.title}, over the whole run`);
    this.#canvas.addEventListener("click", (event) => {
      player.visit(player.steps.atShare(event.offsetX / this.#canvas.clientWidth));
    });
    player.store.watch(
      (state) => [player.shownStep, state.theme],
      () => this.#paint(),
    );
    new ResizeObserver(() => this.#paint()).observe(this.#canvas);
  }

  /** Null while the series is on its way. A plot of nothing, or of no bars, hides itself.
   * @param {Series | null} series */
  show(series) {
    this.#series = series;
    const shown = series?.values.filter((value) => value || this.#style.form !== "bars");
    this.section.hidden = shown?.length === 0;
    this.#paint();
  }

  #paint() {
    const { pen, width, height } = prepare(this.#canvas);
    const { steps, shownStep: step } = this.#player;
    const series = this.#series;
    const rank = series ? rankOf(series.steps, step) : -1;
    // Another step's value would mislead, except that the latest price stands until the next.
    const stands = this.#style.form === "dots" && !series?.thinned;
    const known = series && (stands || series.steps[rank] === step);
    this.#value.textContent = known ? figure(series.values[rank]) : "";
    if (!series?.values.length || !width) return;
    const { colour, form } = this.#style;
    const low = series.values.reduce((a, b) => Math.min(a, b), form === "bars" ? 0 : Infinity);
    const high = series.values.reduce((a, b) => Math.max(a, b));
    const points = series.steps.map((at, n) => {
      const share = high > low ? (series.values[n] - low) / (high - low) : 0.5;
      return [steps.shareOf(at) * width, height - 5 - share * (height - 10)];
    });
    pen.strokeStyle = pen.fillStyle = themed(colour);
    trace(pen, points, form, height - 5, lineStarts(series));
    pen.fillStyle = themed("text");
    pen.fillRect(Math.min(steps.shareOf(step) * width, width - 1), 0, 1, height);
    // Most series rise, which leaves these two corners free.
    label(pen, high, { x: 5, y: 13 }, "left");
    if (form !== "bars") label(pen, low, { x: width - 5, y: height - 5 }, "right");
  }
}

/** @param {CanvasRenderingContext2D} pen @param {number} value
 * @param {{x: number, y: number}} at @param {CanvasTextAlign} side */
function label(pen, value, { x, y }, side) {
  pen.font = font(11, 400);
  pen.textAlign = side;
  pen.fillStyle = themed("muted");
  pen.strokeStyle = themed("raised");
  pen.lineWidth = 3;
  pen.strokeText(figure(value), x, y);
  pen.fillText(figure(value), x, y);
}

/** @param {CanvasRenderingContext2D} pen @param {number[][]} points
 * @param {Form} form @param {number} floor @param {boolean[]} starts */
function trace(pen, points, form, floor, starts) {
  pen.lineWidth = form === "dots" ? 3 : 1.6;
  pen.beginPath();
  for (const [rank, [x, y]] of points.entries()) {
    if (form === "bars" && y >= floor) continue;
    if (form !== "line" || starts[rank]) pen.moveTo(x, form === "bars" ? floor : y - 0.1);
    pen.lineTo(x, y);
  }
  pen.stroke();
}
