/** One chart as SVG that fits its element, and what a click on it asks for. */

/** @import { Point } from "../world/camera.js" */
/** @import { Painter } from "./marks.js" */
/** @import { Chart, Click, Manner, Mark } from "./types.js" */
import { clamp } from "../canvas.js";
import { element, fill, onPick } from "../dom.js";
import { distance } from "../world/camera.js";
import { Frame } from "./frame.js";
import { markers } from "./markers.js";
import { SHAPES, SIGNS, textsOf } from "./marks.js";
import { shape } from "./svg.js";

const REACH_PIXELS = 16;
const LAYER_MILLISECONDS = 600;

export class ChartView {
  element = element("div", { class: "sheet" });
  /** @type {{chart: Chart, manner: Manner} | null} */
  #shown = null;
  /** @type {Frame | null} */
  #frame = null;

  /** @param {(click: Click) => void} act */
  constructor(act) {
    new ResizeObserver(() => this.#paint()).observe(this.element);
    onPick(this.element, (pixel) => this.#frame && clickAt(this.#frame, pixel), act);
  }

  /** @param {Chart} chart @param {Manner} manner */
  show(chart, manner) {
    this.#shown = { chart, manner };
    this.#paint();
  }

  #paint() {
    const { clientWidth: width, clientHeight: height } = this.element;
    if (!this.#shown || !width || !height) return;
    this.#frame = new Frame(this.#shown.chart, { width, height });
    fill(this.element, chartSvg(this.#frame, this.#shown.manner));
  }
}

/** @param {Frame} frame @param {Manner} manner */
function chartSvg(frame, manner) {
  const { chart, room } = frame;
  const painted = (/** @type {Record<string, Painter>} */ painters) =>
    chart.marks.map((mark) => painters[mark.kind] && group(mark, painters, frame, manner));
  // With no frame to cut them off, lines may reach a little past the axes.
  const margin = frame.boxed ? 0 : 3;
  const [x, y] = [frame.left - margin, frame.top - margin];
  const [width, height] = [frame.width + 2 * margin, frame.height + 2 * margin];
  const inside = { x, y, width, height, viewBox: `${x} ${y} ${width} ${height}` };
  const label = `A chart of ${chart.axes[1].title || chart.title} against ${chart.axes[0].title}`;
  return shape(
    "svg",
    { ...room, role: "img", "aria-label": label, "font-size": frame.type },
    ...frame.ground(),
    shape("svg", inside, ...painted(SHAPES)),
    ...frame.axes(manner.theme),
    ...painted(SIGNS),
    ...playhead(frame),
    ...spotsOf(frame)
      .filter(({ click }) => click.agent !== null && click.agent === manner.agent)
      .map(({ at }) => shape("circle", { class: "chosen", cx: at.x, cy: at.y, r: 8 })),
    ...notes(frame, manner),
  );
}

/** @param {Mark} mark @param {Record<string, Painter>} painters @param {Frame} frame
 * @param {Manner} manner */
function group(mark, painters, frame, manner) {
  const look = { "data-layer": mark.layer, color: mark.colour[manner.theme] };
  const made = shape("g", { class: "mark", ...look }, ...painters[mark.kind](mark, frame, manner));
  made.style.setProperty("--strength", `${mark.opacity ?? 1}`);
  const rank = manner.entering?.indexOf(mark.layer) ?? -1;
  if (rank >= 0) {
    // The chart is made anew at each step, and a layer's entrance goes on from where it was.
    const delay = (manner.since ?? 0) + rank * LAYER_MILLISECONDS - performance.now();
    made.style.animation = `entering ${LAYER_MILLISECONDS}ms ${delay}ms backwards`;
  }
  return made;
}

/** In a small chart, what is yet to come is faint. @param {Frame} frame */
function playhead(frame) {
  const { chart, top, height } = frame;
  if (chart.now === null) return [];
  const { x } = frame.pixel(chart.now, 0);
  const width = Math.max(frame.left + frame.width + 3 - x, 0);
  return [
    frame.small && shape("rect", { class: "future", x, y: top - 3, width, height: height + 3 }),
    shape("path", { class: "now", d: `M${x} ${top}v${height}` }),
  ];
}

/** @param {Frame} frame @param {Manner} manner */
function notes(frame, { pointers = [] }) {
  if (!pointers.length) return [];
  const busy = frame.chart.marks.flatMap((mark) =>
    mark.kind === "line" ? frame.pieces(mark).flatMap(along) : frame.points(mark),
  );
  const words = frame.chart.marks
    .flatMap((mark) => (mark.kind === "text" ? textsOf(mark, frame) : []))
    .flatMap(({ x, y, half }) => along([x - half, x + half].map((end) => ({ x: end, y }))));
  const placed = pointers.flatMap(({ number, spot }) => {
    const at = spot && frame.pixel(spot[0], spot[1]);
    const sizes = frame.chart.marks
      .filter((mark) => at && mark.size && frame.points(mark).some((p) => distance(p, at) < 1))
      .map(({ size = 0 }) => (size * frame.scale) / 2 + 3);
    return at ? [{ number, at, gap: Math.max(0, ...sizes) }] : [];
  });
  return markers(placed, frame, busy, words);
}

/** Points along a line, too close together for a note to fit between. @param {Point[]} corners */
function along(corners) {
  return corners.flatMap((to, rank) => {
    const from = corners[rank - 1] ?? to;
    const length = clamp(Math.ceil(distance(from, to) / 8), 1, 200);
    return Array.from({ length }, (_, n) => ({
      x: to.x + ((from.x - to.x) * n) / length,
      y: to.y + ((from.y - to.y) * n) / length,
    }));
  });
}

/** The points and bars that can be clicked. @param {Frame} frame */
function spotsOf(frame) {
  return frame.chart.marks.flatMap((mark) => {
    if (!mark.clicks.length) return [];
    const shapes = mark.kind === "area" ? frame.pieces(mark) : frame.points(mark).map((p) => [p]);
    return shapes.map((corners, rank) => {
      const [xs, ys] = [corners.map(({ x }) => x), corners.map(({ y }) => y)];
      const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
      const at = { x: (Math.min(...xs) + Math.max(...xs)) / 2, y: (top + bottom) / 2 };
      return { at, top, bottom, click: mark.clicks[rank] ?? mark.clicks[0] };
    });
  });
}

/** The nearest point or bar; or else, in a chart over time, the step.
 * @param {Frame} frame @param {Point} pixel @returns {Click | null} */
function clickAt(frame, pixel) {
  const [nearest] = spotsOf(frame)
    .map(({ at, top, bottom, click }) => {
      return { click, gap: distance({ x: at.x, y: clamp(pixel.y, top, bottom) }, pixel) };
    })
    .sort((a, b) => a.gap - b.gap);
  if (nearest?.gap <= REACH_PIXELS) return nearest.click;
  if (frame.chart.now === null || !frame.holds(pixel)) return null;
  const { start, end } = frame.chart.axes[0];
  const share = clamp((pixel.x - frame.left) / frame.width, 0, 1);
  return { step: Math.round(start + share * (end - start)), agent: null, diagram: null };
}
