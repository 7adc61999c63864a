/** One Plotly chart. Plotly reads markup in its titles, so no recorded name is ever given to it. */

/** @import { Series, Span } from "../types.js" */
/** @import { Form } from "../panels/plot.js" */
import { themed } from "../canvas.js";
import { element, heading } from "../dom.js";

/**
 * @typedef {{on: (name: string, listener: (event: PlotlyEvent) => void) => void}} Graph
 * @typedef {{points: {x: number}[], "xaxis.range[0]"?: number, "xaxis.range[1]"?: number}} PlotlyEvent
 * @typedef {object} Plotly
 * @property {(box: Element, data: object[], layout: object, config: object) => Promise<Graph>} react
 * @typedef {{title: string, colour: string, form: Form, series: Series}} Figure
 */

const MARGIN = { l: 52, r: 14, t: 6, b: 26 };
const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false };

/** @returns {Promise<Plotly>} */
export function loadPlotly() {
  return new Promise((resolve, reject) => {
    const script = element("script", { src: "/web/plotly.js" });
    script.onload = () => resolve(Reflect.get(window, "Plotly"));
    script.onerror = () => reject(new Error("The charts could not be loaded. Reload this page."));
    document.head.append(script);
  });
}

export class Chart {
  #box = element("div", { class: "graph" });
  #cursor = element("div", { class: "cursor" });
  #heading = heading("");
  #listening = false;
  #plotly;
  #listeners;
  section = element("section", { class: "chart" }, this.#heading, this.#box, this.#cursor);

  /** @param {Plotly} plotly
   * @param {{seek: (step: number) => void, zoom: (span: Span) => void}} listeners */
  constructor(plotly, listeners) {
    this.#plotly = plotly;
    this.#listeners = listeners;
  }

  /** @param {Figure} figure @param {Span} span @param {boolean[]} breaks Where its line has gaps. */
  async draw(figure, span, breaks) {
    const note = figure.series.thinned && element("small", {}, "thinned, peaks kept");
    this.#heading.replaceChildren(...heading(figure.title, note).childNodes);
    const layout = layoutOf(figure, span, this.#box);
    const graph = await this.#plotly.react(this.#box, [traceOf(figure, breaks)], layout, CONFIG);
    if (this.#listening) return;
    this.#listening = true;
    graph.on("plotly_click", ({ points }) => this.#listeners.seek(points[0].x));
    graph.on("plotly_relayout", ({ "xaxis.range[0]": first, "xaxis.range[1]": last }) => {
      if (first !== undefined && last !== undefined) this.#listeners.zoom({ first, last });
    });
  }

  /** @param {number} step @param {Span} span */
  mark(step, { first, last }) {
    const share = (step - first) / (last - first || 1);
    this.#cursor.hidden = share < 0 || share > 1;
    this.#cursor.style.left = `calc(${MARGIN.l}px + ${share} * (100% - ${MARGIN.l + MARGIN.r}px))`;
  }
}

/** @param {Figure} figure @param {boolean[]} breaks */
function traceOf({ series, colour, form }, breaks) {
  const color = themed(colour);
  const broken = (/** @type {number[]} */ all) =>
    all.flatMap((v, n) => (breaks[n] ? [null, v] : [v]));
  // A point between two gaps is on no line.
  const lone = breaks.some((gap, rank) => gap && (breaks[rank + 1] ?? true));
  return {
    x: broken(series.steps),
    y: broken(series.values),
    mode: form === "dots" ? "markers" : lone ? "lines+markers" : "lines",
    line: { color, width: form === "bars" ? 1 : 1.7, shape: form === "bars" ? "hvh" : "linear" },
    marker: { color, size: form === "dots" ? 5 : 3 },
    fill: form === "bars" && !breaks.includes(true) ? "tozeroy" : "none",
    hovertemplate: "%{y:,.4~r}<extra></extra>",
  };
}

/** @param {Figure} figure @param {Span} span @param {HTMLElement} box */
function layoutOf({ form }, { first, last }, box) {
  const axis = { gridcolor: themed("raised"), zeroline: false, automargin: false };
  const text = { family: "Fira Sans, sans-serif", size: 12 };
  return {
    width: box.clientWidth,
    height: box.clientHeight,
    margin: MARGIN,
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { ...text, color: themed("muted") },
    hovermode: "x",
    hoverdistance: -1,
    hoverlabel: { bgcolor: themed("text"), font: { ...text, color: themed("background") } },
    xaxis: { ...axis, range: [first, last], tickformat: ",~f", hoverformat: ",d" },
    yaxis: {
      ...axis,
      fixedrange: true,
      nticks: 5,
      rangemode: form === "bars" ? "tozero" : "normal",
    },
  };
}
