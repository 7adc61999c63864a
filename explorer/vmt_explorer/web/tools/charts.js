/** The charts of a run. They share one range of steps, which is read again when it narrows. */

/** @import { Series, Span } from "../types.js" */
/** @import { Player } from "../state/player.js" */
/** @import { Figure } from "./chart.js" */
import { latestOnly, remembering } from "../data/requests.js";
import { get } from "../data/server.js";
import { button, element, fill } from "../dom.js";
import { seriesStyles } from "../panels/economy.js";
import { Chart, loadPlotly } from "./chart.js";

const HINT = "Click a chart to go to that step. Drag across one to zoom in on all.";
const SHOWN_IF_VARYING = ["agent_count", "resource_count"];

/** @param {Player} player @param {HTMLElement} panel */
export async function showCharts(player, panel) {
  const { store, steps, run } = player;
  const whole = { first: run.first_step, last: run.last_step };
  let span = whole;
  const zoom = (/** @type {Span} */ { first, last }) => {
    const [start, end] = [steps.at(steps.indexOf(first)), steps.at(steps.indexOf(last) + 1)];
    span = { first: start, last: end };
    redraw(null);
  };
  const reset = button({ class: "text", hidden: "" }, () => zoom(whole), "Show the whole run");
  const grid = element("div", { class: "charts" }, element("p", { class: "muted" }, "Loading…"));
  fill(
    panel,
    element("div", { class: "spread" }, element("p", { class: "muted" }, HINT), reset),
    grid,
  );
  const plotly = await loadPlotly();
  const read = remembering(2, (/** @type {string} */ asked) =>
    figuresOf(player, JSON.parse(asked)),
  );
  /** @type {Chart[]} */
  const charts = [];
  const mark = () => charts.forEach((chart) => chart.mark(player.step, span));
  const redraw = latestOnly(async () => {
    if (panel.hidden) return;
    const shown = span;
    const figures = await read(JSON.stringify({ ...shown, agent: store.state.agent }));
    const seek = (/** @type {number} */ step) => player.visit(step);
    while (charts.length < figures.length) charts.push(new Chart(plotly, { seek, zoom }));
    fill(grid, ...figures.map((_, rank) => charts[rank].section));
    reset.hidden = shown.first === whole.first && shown.last === whole.last;
    mark();
    for (const [rank, figure] of figures.entries()) {
      await charts[rank].draw(figure, shown, steps.breaksIn(figure.series.steps));
    }
  });
  store.watch((state) => [state.agent, state.theme], redraw);
  store.watch(() => [player.step], mark);
  new ResizeObserver(redraw).observe(panel);
}

/** @param {Player} player @param {Span & {agent: string | null}} asked @returns {Promise<Figure[]>} */
async function figuresOf({ run, source }, { agent, ...span }) {
  /** @type {[Record<string, Series>, Record<string, Series>, (Series & {name: string})[], Series?]} */
  const [overall, economy, metrics, own] = await Promise.all([
    source.series(),
    get("series", span),
    get("metrics", span),
    agent === null ? undefined : get("utility", { ...span, agent }),
  ]);
  const worthShowing = (/** @type {string} */ name) =>
    new Set(overall[name].values).size > (SHOWN_IF_VARYING.includes(name) ? 1 : 0);
  /** @param {string} title @param {Series} series @param {string} colour @returns {Figure} */
  const line = (title, series, colour) => ({ title, series, colour, form: "line" });
  return [
    ...(own?.steps.length ? [line(`Utility of agent ${agent}`, own, "gain")] : []),
    ...Object.entries(seriesStyles(run.world))
      .filter(([name]) => worthShowing(name))
      .map(([name, style]) => ({ ...style, series: economy[name] })),
    ...metrics.map((series) => line(series.name, series, "accent")),
  ];
}
