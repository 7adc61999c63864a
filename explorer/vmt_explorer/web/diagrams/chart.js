/** Draws one chart as SVG that fits its element. Every chart on the pages is drawn here. */

/** @import { MarkPainter } from "./marks.js" */
/** @import { Chart, ClickAction, DisplayOptions, Mark } from "./types.js" */
import { clamp } from "../algorithms.js";
import { element, setChildren } from "../dom.js";
import { formatInteger } from "../format.js";
import { distance } from "../world/camera.js";
import { toCoordinate } from "./axes.js";
import { layOutCallouts } from "./callouts.js";
import { CLIPPED_PAINTERS, UNCLIPPED_PAINTERS, layOutLabels } from "./marks.js";
import { AXIS_LENGTH, PlotArea } from "./plot_area.js";
import { listenToHover, listenToPresses } from "./pointer.js";
import { svgElement } from "./svg.js";

const FADE_IN_MILLISECONDS = 600;

export class ChartView {
  element = element("div", { class: "viewport" });
  /** @type {{chart: Chart, options: DisplayOptions} | null} */
  #shown = null;
  /** @type {PlotArea | null} */
  #plot = null;
  #playhead = svgElement("g");
  #overlays;

  /** @param {(click: ClickAction) => void} onClick
   * @param {(range: StepRange) => void} [onZoom] If given, charts over time can be dragged
   *   across. */
  constructor(onClick, onZoom) {
    const getPlot = () => this.#plot;
    this.#overlays = [
      listenToPresses(this.element, getPlot, onClick, onZoom),
      listenToHover(this.element, getPlot),
    ];
    new ResizeObserver(() => this.#paint()).observe(this.element);
  }

  /** @param {Chart} chart @param {DisplayOptions} options */
  show(chart, options) {
    this.#shown = { chart, options };
    this.element.classList.toggle("over-time", chart.now !== null);
    this.#paint();
  }

  /** Move the playhead of a chart over time, without redrawing its marks. @param {number} step */
  movePlayhead(step) {
    if (!this.#shown) return;
    const { chart } = this.#shown;
    Object.assign(chart, { step, now: toCoordinate(chart.axes[0], step) });
    if (this.#plot) setChildren(this.#playhead, ...drawPlayhead(this.#plot));
  }

  #paint() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.#shown || !width || !height) return;
    this.#plot = new PlotArea(this.#shown.chart, { width, height });
    setChildren(this.#playhead, ...drawPlayhead(this.#plot));
    const svg = drawChart(this.#plot, this.#shown.options, this.#playhead);
    setChildren(this.element, svg, ...this.#overlays);
  }
}

/** @param {PlotArea} plot @param {DisplayOptions} options @param {Element} playhead */
function drawChart(plot, options, playhead) {
  const { chart, svgSize } = plot;
  const drawMarks = (/** @type {Record<string, MarkPainter>} */ painters) =>
    chart.marks.map((mark) => painters[mark.kind] && drawMark(mark, painters, plot, options));
  // In a chart with no border, lines may extend slightly past the axes.
  const margin = plot.hasBorder ? 0 : 3;
  const [x, y] = [plot.left - margin, plot.top - margin];
  const [width, height] = [plot.width + 2 * margin, plot.height + 2 * margin];
  const clip = { x, y, width, height, viewBox: `${x} ${y} ${width} ${height}` };
  const label = `A chart of ${chart.axes[1].title || chart.title} against ${chart.axes[0].title}`;
  return svgElement(
    "svg",
    { ...svgSize, role: "img", "aria-label": label, "font-size": plot.fontSize },
    ...plot.drawBackground(),
    svgElement("svg", clip, ...drawMarks(CLIPPED_PAINTERS)),
    ...plot.drawAxes(options.theme),
    ...drawMarks(UNCLIPPED_PAINTERS),
    playhead,
    ...plot
      .clickTargets()
      .filter(({ click }) => click.agent !== null && click.agent === options.agent)
      .map(({ at }) => svgElement("circle", { class: "chosen", cx: at.x, cy: at.y, r: 8 })),
    ...drawCallouts(plot, options),
  );
}

/** @param {Mark} mark @param {Record<string, MarkPainter>} painters @param {PlotArea} plot
 * @param {DisplayOptions} options */
function drawMark(mark, painters, plot, options) {
  const attributes = { "data-layer": mark.layer, color: mark.color[options.theme] };
  const node = svgElement(
    "g",
    { class: "mark", ...attributes },
    ...painters[mark.kind](mark, plot, options),
  );
  node.style.setProperty("--mark-opacity", `${mark.opacity ?? 1}`);
  const index = options.entering?.indexOf(mark.layer) ?? -1;
  if (index >= 0) {
    // The SVG is rebuilt at each step, so a negative delay resumes the layer's fade-in.
    const delay = (options.since ?? 0) + index * FADE_IN_MILLISECONDS - performance.now();
    node.style.animation = `entering ${FADE_IN_MILLISECONDS}ms ${delay}ms backwards`;
  }
  return node;
}

/** Draw the line at the current step, or name that step at the edge if it is out of view.
 * @param {PlotArea} plot */
function drawPlayhead(plot) {
  const { chart, top, height } = plot;
  if (chart.now === null) return [];
  const x = plot.clampX(plot.pixel(chart.now, 0).x);
  const width = plot.left + plot.width + 3 - x;
  // A small diagram dims the steps that are still to come.
  const future =
    plot.isSmall &&
    !chart.series &&
    svgElement("rect", { class: "future", x, y: top - 3, width, height: height + 3 });
  if (chart.now >= 0 && chart.now <= AXIS_LENGTH) {
    return [future, svgElement("path", { class: "playhead", d: `M${x} ${top}v${height}` })];
  }
  const step = formatInteger(chart.step ?? 0);
  const [text, anchor] = chart.now < 0 ? [`← step ${step}`, "start"] : [`step ${step} →`, "end"];
  const attributes = { class: "out-of-view outlined", x, y: top + 8, "text-anchor": anchor };
  return [future, svgElement("text", attributes, text)];
}

/** Draw a lesson's numbered callouts on the chart.
 * @param {PlotArea} plot @param {DisplayOptions} options */
function drawCallouts(plot, { callouts = [] }) {
  if (!callouts.length) return [];
  const obstacles = plot.chart.marks.flatMap((mark) =>
    mark.kind === "line" ? plot.pieces(mark).flatMap(samplePolyline) : plot.points(mark),
  );
  const textPoints = plot.chart.marks
    .flatMap((mark) => (mark.kind === "text" ? layOutLabels(mark, plot) : []))
    .flatMap(({ x, y, half }) =>
      samplePolyline([x - half, x + half].map((end) => ({ x: end, y }))),
    );
  const placed = callouts.flatMap(({ number, spot }) => {
    const at = spot && plot.pixel(spot[0], spot[1]);
    const sizes = plot.chart.marks
      .filter((mark) => at && mark.size && plot.points(mark).some((p) => distance(p, at) < 1))
      .map(({ size = 0 }) => (size * plot.scale) / 2 + 3);
    return at ? [{ number, at, gap: Math.max(0, ...sizes) }] : [];
  });
  return layOutCallouts(placed, plot, obstacles, textPoints);
}

/** Return points along a polyline, spaced too closely for a callout to fit between them.
 * @param {Point[]} corners */
function samplePolyline(corners) {
  return corners.flatMap((to, index) => {
    const from = corners[index - 1] ?? to;
    const length = clamp(Math.ceil(distance(from, to) / 8), 1, 200);
    return Array.from({ length }, (_, n) => ({
      x: to.x + ((from.x - to.x) * n) / length,
      y: to.y + ((from.y - to.y) * n) / length,
    }));
  });
}
