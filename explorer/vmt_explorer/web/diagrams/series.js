/** Charts of one series over time, as shown in the side panel and the Charts tab. */

/** @import { Axis, Chart, Mark } from "./types.js" */
import { lastIndexAtMost } from "../algorithms.js";
import { element, heading, setChildren } from "../dom.js";
import { formatDecimals, formatNumber } from "../format.js";
import { axisAround, stepAxis, toCoordinate } from "./axes.js";
import { ChartView } from "./chart.js";

/** A series' title, the name of its theme colour, and how its values are drawn.
 * @typedef {{title: string, color: string, form: "line" | "bars" | "dots"}} SeriesStyle */

/** A titled chart of a series, in which a click seeks and the playhead follows the player. */
export class SeriesView {
  /** The text at the right of the title. */
  note = element("span");
  element = element("section", { class: "series" });
  #heading = element("div");
  #player;
  #view;

  /** @param {Player} player @param {(range: StepRange) => void} [onZoom] */
  constructor(player, onZoom) {
    this.#player = player;
    this.#view = new ChartView(({ step }) => step !== null && player.pauseAt(step), onZoom);
    this.element.append(this.#heading, this.#view.element);
    player.store.watch(
      () => [player.shownStep],
      () => this.#view.movePlayhead(player.shownStep),
    );
  }

  /** @param {SeriesStyle} style @param {Series} series @param {StepRange} range */
  show(style, series, range) {
    const { store, run, shownStep } = this.#player;
    setChildren(this.#heading, heading(style.title, this.note));
    // The marks inherit this colour, so a change of theme needs no redrawing.
    this.#view.element.style.color = `var(--${style.color})`;
    const chart = seriesChart(style, series, stepAxis(range, run.clock), shownStep);
    this.#view.show(chart, { theme: store.state.theme, looks: run.looks });
  }
}

/** Return a series' mean over time as text, or "" if it has none. @param {Series} series */
export function describeMean({ mean }) {
  return typeof mean === "number" ? `(mean ${formatNumber(mean)})` : "";
}

/** Create a side-panel chart of a series over the whole run, titled with its current value.
 * The chart is hidden if the series has nothing to draw.
 * @param {Player} player @param {SeriesStyle} style */
export function sidePanelChart(player, style) {
  const view = new SeriesView(player);
  const empty = { steps: [], values: [], thinned: false, after_gaps: [] };
  /** @type {Series} */
  let series = empty;
  const showValue = () => {
    const index = lastIndexAtMost(series.steps, player.shownStep);
    // Another step's value would mislead, except that the latest price holds until the next.
    const carriesForward = style.form === "dots" && !series.thinned;
    const isKnown = carriesForward || series.steps[index] === player.shownStep;
    const value = isKnown ? formatDecimals(series.values[index], series.decimals) : "";
    view.note.textContent = [value, describeMean(series)].filter(Boolean).join(" ");
  };
  player.store.watch(() => [player.shownStep], showValue);
  return {
    element: view.element,
    /** @param {Series | null} loaded Null while the series is loading. */
    show(loaded) {
      series = loaded ?? empty;
      view.element.hidden = !!loaded && !loaded.values.some((v) => v || style.form !== "bars");
      view.show(style, series, player.steps.range);
      showValue();
    },
  };
}

/** @param {SeriesStyle} style @param {Series} series @param {Axis} x
 * @param {number} step The playhead's step. @returns {Chart} */
function seriesChart({ title, form }, series, x, step) {
  const y = axisAround(form === "bars" ? [0, ...series.values] : series.values);
  /** @param {string} kind @param {number[][][]} pieces @param {Partial<Mark>} style */
  const mark = (kind, pieces, style) => {
    const scaled = pieces.map((piece) =>
      piece.map(([at, value]) => [toCoordinate(x, at), toCoordinate(y, value)]),
    );
    const defaults = { layer: "series", label: "", color: {}, rim: null, clicks: [] };
    return { kind, ...defaults, ...encodePieces(scaled), ...style };
  };
  const pieces = splitAtGaps(series);
  const marks = [];
  if (form === "dots") {
    marks.push(mark("points", pieces, { size: 4 }));
  } else if (form === "bars") {
    const tops = pieces.map(barTops);
    const outlines = tops.map((top) => [[top[0][0], 0], ...top, [top[top.length - 1][0], 0]]);
    marks.push(mark("area", outlines, { opacity: 0.5 }), mark("line", tops, { width: 1 }));
  } else {
    // A point between two gaps is on no line, so it gets a dot.
    const isolated = pieces.filter((piece) => piece.length === 1);
    const lines = "mean" in series ? pieces.map(staircase) : pieces;
    marks.push(mark("line", lines, { width: 1.7 }), mark("points", isolated, { size: 3.5 }));
  }
  const now = toCoordinate(x, step);
  return { title, reading: "", shape: "small", axes: [x, y], step, now, marks, series };
}

/** Split a series at its gaps into lists of [step, value] points. @param {Series} series */
function splitAtGaps({ steps, values, after_gaps }) {
  const breaks = new Set(after_gaps);
  /** @type {number[][][]} */
  const pieces = [];
  steps.forEach((step, index) => {
    if (index === 0 || breaks.has(step)) pieces.push([]);
    pieces[pieces.length - 1].push([step, values[index]]);
  });
  return pieces;
}

/** Return a line that holds each value until the next step. @param {number[][]} points */
function staircase(points) {
  return points.flatMap(([step, value], index) => {
    const isLast = index === points.length - 1;
    return (isLast ? [step] : [step, step + 1]).map((at) => [at, value]);
  });
}

/** Return the top corners of a bar for each point. Each bar reaches halfway to its neighbours.
 * @param {number[][]} points */
function barTops(points) {
  return points.flatMap(([step, value], index) => {
    const previous = points[index - 1]?.[0] ?? step - 1;
    const next = points[index + 1]?.[0] ?? step + 1;
    return [previous, next].map((neighbor) => [(step + neighbor) / 2, value]);
  });
}

/** Encode lists of [x, y] points as a mark's `deltas` and `starts`. @param {number[][][]} pieces */
function encodePieces(pieces) {
  const deltas = [];
  const starts = [];
  let previous = [0, 0];
  for (const piece of pieces) {
    starts.push(deltas.length / 2);
    for (const point of piece) {
      deltas.push(point[0] - previous[0], point[1] - previous[1]);
      previous = point;
    }
  }
  return { deltas, starts };
}
