/** Mouse and touch input on a chart: click, hover for a value, and drag to zoom. */

/** @import { PlotArea } from "./plot_area.js" */
/** @import { ClickAction } from "./types.js" */
import { clamp, lastIndexAtMost } from "../algorithms.js";
import { element, onHitClick, showText } from "../dom.js";
import { formatDecimals } from "../format.js";
import { distance } from "../world/camera.js";
import { tapTolerance } from "../world/gestures.js";
import { toCoordinate } from "./axes.js";
import { describeStepAndTime } from "./clock.js";

const CLICK_RADIUS_PIXELS = 16;
const SNAP_PIXELS = 5;

/** Show the step and value under the pointer, in a chart of a series. Returns the tooltip.
 * @param {HTMLElement} surface @param {() => PlotArea | null} getPlot */
export function listenToHover(surface, getPlot) {
  const tooltip = element("span", { class: "tip", hidden: "" });
  surface.addEventListener("pointermove", ({ offsetX: x }) => {
    const plot = getPlot();
    if (!plot?.chart.series) return;
    const { steps, values, decimals } = plot.chart.series;
    const step = snappedStep(plot, x);
    const index = steps.indexOf(step);
    const value = index < 0 ? "" : `: ${formatDecimals(values[index], decimals)}`;
    showText(tooltip, describeStepAndTime(plot.chart.axes[0].clock, step) + value);
    const percent = clamp(x / plot.svgSize.width, 0, 1) * 100;
    Object.assign(tooltip.style, { left: `${percent}%`, translate: `${-percent}%` });
  });
  surface.addEventListener("pointerleave", () => showText(tooltip, null));
  return tooltip;
}

/** Report clicks, and sideways drags across a chart over time. Returns the drag's highlight.
 * @param {HTMLElement} surface @param {() => PlotArea | null} getPlot
 * @param {(click: ClickAction) => void} onClick @param {(range: StepRange) => void} [onZoom] */
export function listenToPresses(surface, getPlot, onClick, onZoom) {
  const highlight = element("div", { class: "drag-range", hidden: "" });
  /** @type {number | null} */
  let startX = null;
  let wasDrag = false;
  const isDrag = (/** @type {PointerEvent} */ event) =>
    startX !== null && Math.abs(event.offsetX - startX) > tapTolerance(event);
  const endPress = () => {
    startX = null;
    highlight.hidden = true;
  };
  surface.addEventListener("pointerdown", (event) => {
    wasDrag = false;
    endPress();
    // A second finger means a pinch, which is left to the browser.
    if (!onZoom || event.button || !event.isPrimary || getPlot()?.chart.now === null) return;
    startX = event.offsetX;
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const plot = getPlot();
    if (!plot || startX === null) return;
    const [left, right] = [startX, event.offsetX].map(plot.clampX, plot).sort((a, b) => a - b);
    const box = `left:${left}px;width:${right - left}px;top:${plot.top}px;height:${plot.height}px`;
    highlight.style.cssText = box;
    highlight.hidden = !isDrag(event);
  });
  surface.addEventListener("pointerup", (event) => {
    const plot = getPlot();
    wasDrag = isDrag(event);
    if (plot && startX !== null && wasDrag) {
      const [first, last] = [startX, event.offsetX].map(plot.stepAt, plot).sort((a, b) => a - b);
      onZoom?.({ first, last });
    }
    endPress();
  });
  // The browser cancels a touch when it starts to scroll the page.
  surface.addEventListener("pointercancel", endPress);
  // A mouse drag also ends in a click event, which must not seek.
  onHitClick(
    surface,
    (pixel) => clickActionAt(getPlot(), pixel),
    (click) => wasDrag || onClick(click),
  );
  return highlight;
}

/** Return the action of the point or bar nearest to `pixel`, or else a seek to the step there.
 * @param {PlotArea | null} plot @param {Point} pixel @returns {ClickAction | null} */
function clickActionAt(plot, pixel) {
  if (!plot) return null;
  const [nearest] = plot
    .clickTargets()
    .map(({ at, top, bottom, click }) => {
      return { click, gap: distance({ x: at.x, y: clamp(pixel.y, top, bottom) }, pixel) };
    })
    .sort((a, b) => a.gap - b.gap);
  if (nearest?.gap <= CLICK_RADIUS_PIXELS) return nearest.click;
  if (plot.chart.now === null || !(plot.chart.series || plot.contains(pixel))) return null;
  return { step: snappedStep(plot, pixel.x), agent: null, diagram: null };
}

/** Return the step of a series' point within a few pixels of `x`, or else the step at `x`.
 * @param {PlotArea} plot @param {number} x */
function snappedStep(plot, x) {
  const step = plot.stepAt(x);
  const steps = plot.chart.series?.steps ?? [];
  const index = lastIndexAtMost(steps, step);
  const xOf = (/** @type {number} */ at) => plot.pixel(toCoordinate(plot.chart.axes[0], at), 0).x;
  const distanceTo = (/** @type {number} */ other) => Math.abs(xOf(other) - xOf(step));
  const neighbors = steps.slice(Math.max(index, 0), index + 2);
  const [nearest] = neighbors.sort((a, b) => distanceTo(a) - distanceTo(b));
  return nearest !== undefined && distanceTo(nearest) <= SNAP_PIXELS ? nearest : step;
}
