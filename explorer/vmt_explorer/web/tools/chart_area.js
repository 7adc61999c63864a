/** What lies over a chart's plot: the playhead, the pointer's step, and the range being dragged. */

/** @import { Span } from "../types.js" */
/** @import { Figure } from "./chart.js" */
import { clamp } from "../canvas.js";
import { rankOf } from "../data/steps.js";
import { element, showText } from "../dom.js";
import { figure } from "../format.js";
import { slackOf } from "../world/gestures.js";

/** @typedef {{seek: (step: number) => void, zoom: (span: Span) => void}} Listeners */

const SNAP_PIXELS = 5;

export class ChartArea {
  #cursor = element("div", { class: "cursor" });
  #beyond = element("small", { class: "beyond", hidden: "" });
  #tip = element("span", { class: "tip", hidden: "" });
  #range = element("div", { class: "range", hidden: "" });
  /** @type {{figure: Figure, span: Span} | null} */
  #shown = null;
  element = element("div", { class: "area" }, this.#range, this.#cursor, this.#beyond, this.#tip);

  /** @param {Listeners} listeners */
  constructor({ seek, zoom }) {
    const area = this.element;
    /** @type {number | null} */
    let from = null;
    const letGo = () => {
      from = null;
      this.#range.hidden = this.#tip.hidden = true;
    };
    area.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      from = this.#shareOf(event);
      area.setPointerCapture(event.pointerId);
    });
    area.addEventListener("pointermove", (event) => this.#point(this.#shareOf(event), from));
    area.addEventListener("pointerup", (event) => {
      if (from === null) return;
      const ends = [from, this.#shareOf(event)].sort((a, b) => a - b);
      const [first, last] = ends.map((share) => this.#stepAt(share));
      if ((ends[1] - ends[0]) * area.clientWidth > slackOf(event)) zoom({ first, last });
      else seek(this.#aimedAt(from));
      letGo();
    });
    area.addEventListener("pointercancel", letGo);
    area.addEventListener("pointerleave", letGo);
  }

  /** @param {Figure} shown @param {Span} span @param {DOMRect} plot Within its chart. */
  cover(shown, span, { x, y, width, height }) {
    this.#shown = { figure: shown, span };
    this.element.style.cssText = `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
  }

  /** A playhead outside the range is named at the edge beyond which it lies.
   * @param {number} step */
  mark(step) {
    if (!this.#shown) return;
    const { first, last } = this.#shown.span;
    const [before, after] = [step < first, step > last];
    this.#cursor.hidden = before || after;
    this.#cursor.style.left = `${((step - first) / (last - first || 1)) * 100}%`;
    showText(
      this.#beyond,
      before ? `← step ${figure(step)}` : after ? `step ${figure(step)} →` : null,
    );
    this.#beyond.style.right = after ? "0" : "";
  }

  /** @param {PointerEvent} event */
  #shareOf({ clientX }) {
    const { left, width } = this.element.getBoundingClientRect();
    return clamp((clientX - left) / width, 0, 1);
  }

  /** @param {number} share */
  #stepAt(share) {
    const { first = 0, last = 0 } = this.#shown?.span ?? {};
    return Math.round(first + share * (last - first));
  }

  /** The step of a point within a few pixels, or else the step that lies there.
   * @param {number} share */
  #aimedAt(share) {
    const [step, steps] = [this.#stepAt(share), this.#shown?.figure.series.steps ?? []];
    const reach = this.#stepAt(SNAP_PIXELS / this.element.clientWidth) - this.#stepAt(0);
    const rank = rankOf(steps, step);
    const away = (/** @type {number} */ other) => Math.abs(other - step);
    const near = steps.slice(Math.max(rank, 0), rank + 2).filter((each) => away(each) <= reach);
    return near.sort((a, b) => away(a) - away(b))[0] ?? step;
  }

  /** @param {number} share @param {number | null} from Where a drag began. */
  #point(share, from) {
    if (!this.#shown) return;
    const [step, { steps, values }] = [this.#aimedAt(share), this.#shown.figure.series];
    const rank = steps.indexOf(step);
    showText(this.#tip, `Step ${figure(step)}${rank < 0 ? "" : `: ${figure(values[rank])}`}`);
    Object.assign(this.#tip.style, { left: `${share * 100}%`, translate: `${-share * 100}%` });
    this.#range.hidden = from === null;
    const [start, width] = [Math.min(from ?? 0, share), Math.abs((from ?? 0) - share)];
    Object.assign(this.#range.style, { left: `${start * 100}%`, width: `${width * 100}%` });
  }
}
