/** The rectangle between a chart's axes, and the writing around it. */

/** @import { Axis, Chart, Mark, Ticks } from "./types.js" */
import { clamp } from "../canvas.js";
import { pathOf, shape, shortened, widthOf } from "./svg.js";

/** The length of an axis, in the units of marks and ticks. */
export const PARTS = 10000;
const TICK = 3;
/** A box's sides measure different goods, so it need not be square. */
const LONGEST_BOX = 1.5;

export class Frame {
  /** @param {Chart} chart @param {{width: number, height: number}} room */
  constructor(chart, room) {
    const [, y, farX, farY] = chart.axes;
    this.chart = chart;
    this.room = room;
    this.small = chart.shape === "small";
    this.boxed = chart.shape === "square" || chart.shape === "map";
    this.scale = this.small ? 1 : clamp(Math.min(room.width / 560, room.height / 340), 0.75, 1.3);
    this.type = this.small ? 12 : clamp(Math.round(13 * this.scale), 12, 16);
    this.line = this.type + 3;
    const below = TICK + this.line * (this.small ? 1 : 2) + 2;
    const named = chart.shape === "wide" && chart.now !== null;
    const above = farX ? below : named ? this.line + 4 : 8;
    this.height = Math.max(room.height - above - below, 1);
    const [before, after] = [this.#gutter(y), farY ? this.#gutter(farY) : 10];
    const [across, down] = [Math.max(room.width - before - after, 1), this.height];
    const longest = !this.boxed ? Infinity : farX ? LONGEST_BOX : 1;
    this.width = Math.min(across, down * longest);
    this.height = Math.min(down, across * (this.boxed ? 1 : Infinity));
    this.left = before + (across - this.width) / 2;
    this.top = above + (down - this.height) / 2;
  }

  /** @param {number} x @param {number} y */
  pixel(x, y) {
    return {
      x: this.left + (x / PARTS) * this.width,
      y: this.top + (1 - y / PARTS) * this.height,
    };
  }

  /** The pixels of a mark's points. @param {Mark} mark */
  points({ moves }) {
    let [x, y] = [0, 0];
    return Array.from({ length: moves.length / 2 }, (_, n) =>
      this.pixel((x += moves[2 * n]), (y += moves[2 * n + 1])),
    );
  }

  /** Its lines or outlines. @param {Mark} mark */
  pieces(mark) {
    const points = this.points(mark);
    return mark.starts.map((start, rank) => points.slice(start, mark.starts[rank + 1]));
  }

  /** @param {{x: number, y: number}} pixel */
  holds({ x, y }) {
    const [across, down] = [x - this.left, y - this.top];
    return across >= -1 && down >= -1 && across <= this.width + 1 && down <= this.height + 1;
  }

  /** What lies under the marks. */
  ground() {
    const { left: x, top: y, width, height } = this;
    const lines = this.#ticksUp(this.chart.axes[1]).map(([at]) =>
      pathOf([this.pixel(0, at), this.pixel(PARTS, at)]),
    );
    return [
      shape("rect", { class: this.boxed ? "frame boxed" : "frame", x, y, width, height }),
      !this.boxed && shape("path", { class: "grid", d: lines.join("") }),
    ];
  }

  /** @param {string} theme */
  axes(theme) {
    return this.chart.axes.map((axis, rank) => {
      const parts = rank % 2 ? this.#up(axis, rank > 1) : this.#across(axis, rank > 1);
      return shape("g", { class: "axis", color: axis.colour?.[theme] }, ...parts);
    });
  }

  /** @param {Axis} axis @param {boolean} far */
  #across(axis, far) {
    const [edge, way] = far ? [this.top, -1] : [this.top + this.height, 1];
    const ticks = finest(axis, (each) => this.width / (this.#widest(each) + 16));
    const y = edge + way * (TICK + 1 + this.line / 2);
    const strokes = ticks.map(([at]) => `M${this.pixel(at, 0).x} ${edge}v${way * TICK}`);
    const labels = ticks.map(([at, text]) => {
      const half = widthOf(text, this.type) / 2;
      const x = clamp(this.pixel(at, 0).x, this.left + half - 4, this.room.width - half);
      return shape("text", { x, y }, text);
    });
    const title = shortened(axis.title, this.type, this.small ? this.left - 6 : this.room.width);
    const place = this.small
      ? { x: 0, y, "text-anchor": "start" }
      : { x: this.#centred(title, this.left + this.width / 2, "width"), y: y + way * this.line };
    const d = `M${this.left} ${edge}h${this.width}${strokes.join("")}`;
    return [shape("path", { d }), ...labels, shape("text", place, title)];
  }

  /** @param {Axis} axis @param {boolean} far */
  #up(axis, far) {
    const [edge, way] = far ? [this.left + this.width, 1] : [this.left, -1];
    const ticks = this.#ticksUp(axis);
    const strokes = ticks.map(([at]) => `M${edge} ${this.pixel(0, at).y}h${way * TICK}`);
    const labels = ticks.map(([at, text]) => {
      const y = clamp(this.pixel(0, at).y, this.top + 3, this.top + this.height - 4);
      return shape("text", { x: edge + way * 6, y, "text-anchor": far ? "start" : "end" }, text);
    });
    const title = this.#isTitled(axis) && shortened(axis.title, this.type, this.room.height);
    const x = edge + way * (this.#gutter(axis) - this.line / 2);
    const y = this.#centred(title || "", this.top + this.height / 2, "height");
    return [
      this.boxed && shape("path", { d: `M${edge} ${this.top}v${this.height}${strokes.join("")}` }),
      ...labels,
      title && shape("text", { transform: `translate(${x} ${y}) rotate(-90)` }, title),
    ];
  }

  /** As near to `at` as keeps the text in the picture.
   * @param {string} text @param {number} at @param {"width" | "height"} way */
  #centred(text, at, way) {
    const half = widthOf(text, this.type) / 2;
    return clamp(at, half, this.room[way] - half);
  }

  /** @param {Axis} axis */
  #ticksUp(axis) {
    return finest(axis, () => this.height / (this.small ? 20 : 28) + 1);
  }

  /** @param {Axis} axis */
  #gutter(axis) {
    const labels = this.#widest(this.#ticksUp(axis)) + 7;
    return this.#isTitled(axis) ? labels + this.line + 3 : Math.max(labels, 36);
  }

  /** @param {Axis} axis */
  #isTitled({ title }) {
    return !this.small && title !== "" && title !== this.chart.title;
  }

  /** @param {Ticks} ticks */
  #widest(ticks) {
    return Math.max(0, ...ticks.map(([, text]) => widthOf(text, this.type)));
  }
}

/** @param {Axis} axis @param {(ticks: Ticks) => number} most How many such there is room for. */
function finest({ ticks }, most) {
  return ticks.filter((each) => each.length <= most(each)).at(-1) ?? ticks[0];
}
