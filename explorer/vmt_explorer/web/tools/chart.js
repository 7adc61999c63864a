/** One Plotly chart. Plotly reads markup in its titles, so no recorded name is ever given to it. */

/** @import { Series, Span } from "../types.js" */
/** @import { Form } from "../panels/plot.js" */
/** @import { Listeners } from "./chart_area.js" */
import { themed } from "../canvas.js";
import { get } from "../data/server.js";
import { lineStarts } from "../data/steps.js";
import { element, heading } from "../dom.js";
import { ChartArea } from "./chart_area.js";

/**
 * @typedef {object} Plotly
 * @property {(box: Element, data: object[], layout: object, config: object) => Promise<void>} react
 * @typedef {{title: string, colour: string, form: Form, series: Series}} Figure
 */

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false };
const DIGIT_PIXELS = 8;
/** Over fewer steps than this, Plotly would put ticks between them. */
const FEW_STEPS = 8;

/** @returns {Promise<Plotly>} */
export async function loadPlotly() {
  // A script is asked for only once, so wait until there is a server to give it.
  await get("status");
  return new Promise((resolve, reject) => {
    const script = element("script", { src: "/web/plotly.js" });
    script.onload = () => resolve(Reflect.get(window, "Plotly"));
    script.onerror = () => reject(new Error("The charts could not be loaded. Reload this page."));
    document.head.append(script);
  });
}

export class Chart {
  #box = element("div", { class: "graph" });
  #heading = heading("");
  #plotly;

  /** @param {Plotly} plotly @param {Listeners} listeners */
  constructor(plotly, listeners) {
    this.#plotly = plotly;
    this.area = new ChartArea(listeners);
    const parts = [this.#heading, this.#box, this.area.element];
    this.section = element("section", { class: "chart" }, ...parts);
  }

  /** @param {Figure} figure @param {Span} span */
  async draw(figure, span) {
    const note = figure.series.thinned && element("small", {}, "thinned, peaks kept");
    this.#heading.replaceChildren(...heading(figure.title, note).childNodes);
    await this.#plotly.react(
      this.#box,
      [traceOf(figure)],
      layoutOf(figure, span, this.#box),
      CONFIG,
    );
    // Long tick labels move the plot, so its place is only known once it is drawn.
    const plot = (this.#box.querySelector(".nsewdrag") ?? this.#box).getBoundingClientRect();
    const { x, y } = this.section.getBoundingClientRect();
    this.area.cover(figure, span, new DOMRect(plot.x - x, plot.y - y, plot.width, plot.height));
  }
}

/** @param {Figure} figure */
function traceOf({ series, colour, form }) {
  const [color, starts] = [themed(colour), lineStarts(series)];
  const broken = (/** @type {number[]} */ all) =>
    all.flatMap((v, n) => (n > 0 && starts[n] ? [null, v] : [v]));
  // A point between two gaps is on no line.
  const lone = starts.some((start, rank) => start && (starts[rank + 1] ?? true));
  return {
    x: broken(series.steps),
    y: broken(series.values),
    mode: form === "dots" ? "markers" : lone ? "lines+markers" : "lines",
    line: { color, width: form === "bars" ? 1 : 1.7, shape: form === "bars" ? "hvh" : "linear" },
    marker: { color, size: form === "dots" ? 5 : 3 },
    fill: form === "bars" && !series.after_gaps.length ? "tozeroy" : "none",
  };
}

/** @param {Figure} figure @param {Span} span @param {HTMLElement} box */
function layoutOf({ form }, { first, last }, box) {
  const axis = { gridcolor: themed("raised"), zeroline: false, fixedrange: true };
  const label = last.toLocaleString("en").length * DIGIT_PIXELS;
  const whole = last - first < FEW_STEPS ? { dtick: Math.ceil((last - first) / 4) || 1 } : {};
  const text = { family: "Fira Sans, sans-serif", size: 12 };
  return {
    width: box.clientWidth,
    height: box.clientHeight,
    margin: { l: 52, r: Math.max(label / 2, 14), t: 6, b: 26 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { ...text, color: themed("muted") },
    hovermode: false,
    xaxis: {
      ...axis,
      ...whole,
      range: [first, last],
      tickformat: ",d",
      tickangle: 0,
      nticks: Math.min(Math.floor(box.clientWidth / (label + 30)), FEW_STEPS),
    },
    yaxis: {
      ...axis,
      automargin: true,
      nticks: 5,
      rangemode: form === "bars" ? "tozero" : "normal",
    },
  };
}
