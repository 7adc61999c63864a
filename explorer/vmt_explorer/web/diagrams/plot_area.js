/** A chart's plot area (the rectangle between its axes), with its ticks and axis titles. */

/** @import { Axis, Chart, Mark, Ticks } from "./types.js" */
import { clamp } from "../algorithms.js";
import { stepAtTime } from "./clock.js";
import { pathData, svgElement, textWidth, truncateText } from "./svg.js";

/** The length of an axis, in the coordinates that marks and ticks use. */
export const AXIS_LENGTH = 10000;
const TICK_PIXELS = 3;
/** The widest aspect ratio of an Edgeworth box. Its sides measure different goods. */
const MAX_BOX_ASPECT_RATIO = 1.5;

export class PlotArea {
  /** @param {Chart} chart @param {{width: number, height: number}} svgSize */
  constructor(chart, svgSize) {
    const [, y, topAxis, rightAxis] = chart.axes;
    this.chart = chart;
    this.svgSize = svgSize;
    this.isSmall = chart.shape === "small";
    this.hasBorder = chart.shape === "square" || chart.shape === "map";
    this.scale = this.isSmall
      ? 1
      : clamp(Math.min(svgSize.width / 560, svgSize.height / 340), 0.75, 1.3);
    this.fontSize = this.isSmall ? 12 : clamp(Math.round(13 * this.scale), 12, 16);
    this.lineHeight = this.fontSize + 3;
    const below = TICK_PIXELS + this.lineHeight * (this.isSmall ? 1 : 2) + 2;
    const hasPhaseNames = chart.shape === "wide" && chart.now !== null;
    const above = topAxis ? below : hasPhaseNames ? this.lineHeight + 4 : 8;
    this.height = Math.max(svgSize.height - above - below, 1);
    const [before, after] = [this.#gutterWidth(y), rightAxis ? this.#gutterWidth(rightAxis) : 10];
    const [across, down] = [Math.max(svgSize.width - before - after, 1), this.height];
    const maxAspectRatio = !this.hasBorder ? Infinity : topAxis ? MAX_BOX_ASPECT_RATIO : 1;
    this.width = Math.min(across, down * maxAspectRatio);
    this.height = Math.min(down, across * (this.hasBorder ? 1 : Infinity));
    this.left = before + (across - this.width) / 2;
    this.top = above + (down - this.height) / 2;
  }

  /** @param {number} x @param {number} y */
  pixel(x, y) {
    return {
      x: this.left + (x / AXIS_LENGTH) * this.width,
      y: this.top + (1 - y / AXIS_LENGTH) * this.height,
    };
  }

  /** Return a mark's points in pixels. @param {Mark} mark */
  points({ deltas }) {
    let [x, y] = [0, 0];
    return Array.from({ length: deltas.length / 2 }, (_, n) =>
      this.pixel((x += deltas[2 * n]), (y += deltas[2 * n + 1])),
    );
  }

  /** Return a mark's separate lines or outlines, each as a list of pixels.
   * @param {Mark} mark */
  pieces(mark) {
    const points = this.points(mark);
    return mark.starts.map((start, index) => points.slice(start, mark.starts[index + 1]));
  }

  /** @param {Point} pixel */
  contains({ x, y }) {
    const [across, down] = [x - this.left, y - this.top];
    return across >= -1 && down >= -1 && across <= this.width + 1 && down <= this.height + 1;
  }

  /** Return the pixel column nearest to `x` that is inside the plot area. @param {number} x */
  clampX(x) {
    return clamp(x, this.left, this.left + this.width);
  }

  /** Return whether a pixel lies left or right of the plot area, as after zooming in.
   * @param {{x: number}} pixel */
  isBesidePlot({ x }) {
    return Math.abs(x - this.clampX(x)) > 1;
  }

  /** Return the step at pixel column `x` of a chart over time. @param {number} x */
  stepAt(x) {
    const { start, end, times, clock } = this.chart.axes[0];
    const fraction = (this.clampX(x) - this.left) / this.width;
    if (!times || !clock || !fraction) return Math.round(start + fraction * (end - start));
    const time = times[0] + (fraction + 0.5 / this.width) * (times[1] - times[0]);
    return clamp(stepAtTime(clock, time), start, end);
  }

  /** Return the position and click action of each clickable point and bar in view. */
  clickTargets() {
    const targets = this.chart.marks.flatMap((mark) => {
      if (!mark.clicks.length) return [];
      const shapes = mark.kind === "area" ? this.pieces(mark) : this.points(mark).map((p) => [p]);
      return shapes.map((corners, index) => {
        const [xs, ys] = [corners.map(({ x }) => x), corners.map(({ y }) => y)];
        const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
        const at = { x: (Math.min(...xs) + Math.max(...xs)) / 2, y: (top + bottom) / 2 };
        return { at, top, bottom, click: mark.clicks[index] ?? mark.clicks[0] };
      });
    });
    return targets.filter(({ at }) => !this.isBesidePlot(at));
  }

  /** Draw the background and grid lines, which go under the marks. */
  drawBackground() {
    const { left: x, top: y, width, height } = this;
    const lines = this.#verticalTicks(this.chart.axes[1]).map(([at]) =>
      pathData([this.pixel(0, at), this.pixel(AXIS_LENGTH, at)]),
    );
    const kind = this.hasBorder ? "plot-area bordered" : "plot-area";
    return [
      svgElement("rect", { class: kind, x, y, width, height }),
      !this.hasBorder && svgElement("path", { class: "grid", d: lines.join("") }),
    ];
  }

  /** @param {string} theme */
  drawAxes(theme) {
    return this.chart.axes.map((axis, index) => {
      const parts =
        index % 2
          ? this.#drawVerticalAxis(axis, index > 1)
          : this.#drawHorizontalAxis(axis, index > 1);
      return svgElement("g", { class: "axis", color: axis.color?.[theme] }, ...parts);
    });
  }

  /** @param {Axis} axis @param {boolean} isOpposite */
  #drawHorizontalAxis(axis, isOpposite) {
    const [edge, direction] = isOpposite ? [this.top, -1] : [this.top + this.height, 1];
    const ticks = finestTicks(axis, (each) => this.width / (this.#widestLabel(each) + 16));
    const y = edge + direction * (TICK_PIXELS + 1 + this.lineHeight / 2);
    const strokes = ticks.map(
      ([at]) => `M${this.pixel(at, 0).x} ${edge}v${direction * TICK_PIXELS}`,
    );
    const labels = ticks.map(([at, text]) => {
      const half = textWidth(text, this.fontSize) / 2;
      const x = clamp(this.pixel(at, 0).x, this.left + half - 4, this.svgSize.width - half);
      return svgElement("text", { x, y }, text);
    });
    const room = this.isSmall ? this.left - 6 : this.svgSize.width;
    const title = truncateText(axis.title, this.fontSize, room);
    const middle = this.#keepInside(title, this.left + this.width / 2, "width");
    const place = this.isSmall
      ? { x: 0, y, "text-anchor": "start" }
      : { x: middle, y: y + direction * this.lineHeight };
    const d = `M${this.left} ${edge}h${this.width}${strokes.join("")}`;
    return [svgElement("path", { d }), ...labels, svgElement("text", place, title)];
  }

  /** @param {Axis} axis @param {boolean} isOpposite */
  #drawVerticalAxis(axis, isOpposite) {
    const [edge, direction] = isOpposite ? [this.left + this.width, 1] : [this.left, -1];
    const ticks = this.#verticalTicks(axis);
    const strokes = ticks.map(
      ([at]) => `M${edge} ${this.pixel(0, at).y}h${direction * TICK_PIXELS}`,
    );
    const labels = ticks.map(([at, text]) => {
      const y = clamp(this.pixel(0, at).y, this.top + 3, this.top + this.height - 4);
      const anchor = isOpposite ? "start" : "end";
      return svgElement("text", { x: edge + direction * 6, y, "text-anchor": anchor }, text);
    });
    const title =
      this.#showsTitle(axis) && truncateText(axis.title, this.fontSize, this.svgSize.height);
    const x = edge + direction * (this.#gutterWidth(axis) - this.lineHeight / 2);
    const y = this.#keepInside(title || "", this.top + this.height / 2, "height");
    return [
      this.hasBorder &&
        svgElement("path", { d: `M${edge} ${this.top}v${this.height}${strokes.join("")}` }),
      ...labels,
      title && svgElement("text", { transform: `translate(${x} ${y}) rotate(-90)` }, title),
    ];
  }

  /** Return the position nearest to `at` that keeps centred `text` inside the chart.
   * @param {string} text @param {number} at @param {"width" | "height"} direction */
  #keepInside(text, at, direction) {
    const half = textWidth(text, this.fontSize) / 2;
    return clamp(at, half, this.svgSize[direction] - half);
  }

  /** @param {Axis} axis */
  #verticalTicks(axis) {
    return finestTicks(axis, () => this.height / (this.isSmall ? 20 : 28) + 1);
  }

  /** Return the width in pixels that a vertical axis needs for its labels and title.
   * @param {Axis} axis */
  #gutterWidth(axis) {
    const labels = this.#widestLabel(this.#verticalTicks(axis)) + 7;
    if (this.#showsTitle(axis)) return labels + this.lineHeight + 3;
    // A small chart has the name of its clock in this gutter.
    const { times, title } = this.chart.axes[0];
    return Math.max(labels, 36, this.isSmall && times ? textWidth(title, this.fontSize) + 10 : 0);
  }

  /** @param {Axis} axis */
  #showsTitle({ title }) {
    return !this.isSmall && title !== "" && title !== this.chart.title;
  }

  /** @param {Ticks} ticks */
  #widestLabel(ticks) {
    return Math.max(0, ...ticks.map(([, text]) => textWidth(text, this.fontSize)));
  }
}

/** Return the axis's finest set of ticks that fits.
 * @param {Axis} axis @param {(ticks: Ticks) => number} capacity How many such ticks would fit. */
function finestTicks({ ticks }, capacity) {
  return ticks.filter((each) => each.length <= capacity(each)).at(-1) ?? ticks[0];
}
