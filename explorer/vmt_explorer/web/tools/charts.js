/** The charts of a run. They share one range of steps, which is read again when it narrows. */

/** @import { Series, Span } from "../types.js" */
/** @import { Player } from "../state/player.js" */
/** @import { Figure } from "./chart.js" */
import { clamp } from "../canvas.js";
import { latestOnly, remembering } from "../data/requests.js";
import { get } from "../data/server.js";
import { button, element, fill, showText } from "../dom.js";
import { counted } from "../format.js";
import { seriesStyles } from "../panels/economy.js";
import { Chart, loadPlotly } from "./chart.js";

const HINT = "Click a chart to go to that step. Drag across one to zoom in on all.";
const SHOWN_IF_VARYING = ["agent_count", "resource_count"];
const MOST_NAMES_LISTED = 20;

/** @param {Player} player @param {HTMLElement} panel */
export async function showCharts(player, panel) {
  const { store, steps, run } = player;
  const whole = { first: run.first_step, last: run.last_step };
  let span = whole;
  let redraw = () => {};
  const zoom = (/** @type {Span} */ { first, last }) => {
    const start = steps.indexOf(Math.min(first, whole.last - 1));
    const end = Math.max(steps.indexOf(last - 1) + 1, start + 1);
    span = { first: steps.at(start), last: steps.at(end) };
    reset.hidden = span.first === whole.first && span.last === whole.last;
    redraw();
  };
  /** @param {number} share Of the present width. */
  const centre = (share) => zoom(around(player.shownStep, (span.last - span.first) * share, whole));
  const reset = button({ class: "text", hidden: "" }, () => zoom(whole), "Show the whole run");
  const closer = button({ class: "text" }, () => centre(0.5), "Zoom in");
  const grid = element("div", { class: "charts" }, element("p", { class: "muted" }, "Loading…"));
  const top = element(
    "div",
    { class: "spread" },
    element("p", { class: "muted" }, HINT),
    reset,
    closer,
  );
  fill(panel, top, leftOutNote(), grid);
  const draw = await drawing(player, grid, zoom);
  redraw = () => void (panel.hidden || draw(span));
  store.watch((state) => [state.agent, state.theme], redraw);
  store.watch(
    () => [player.shownStep],
    () => (player.shownStep < span.first || player.shownStep > span.last) && centre(1),
  );
  new ResizeObserver(redraw).observe(panel);
}

/** A range of so many steps with this one in its middle, as far as the run allows.
 * @param {number} step @param {number} steps @param {Span} whole */
function around(step, steps, whole) {
  const width = Math.ceil(steps);
  const first = clamp(Math.round(step - width / 2), whole.first, whole.last - width);
  return { first, last: first + width };
}

/** A function that fills the grid with the charts of a range.
 * @param {Player} player @param {HTMLElement} grid @param {(span: Span) => void} zoom */
async function drawing(player, grid, zoom) {
  const plotly = await loadPlotly();
  const read = remembering(2, (/** @type {string} */ asked) =>
    figuresOf(player, JSON.parse(asked)),
  );
  /** @type {Chart[]} */
  const charts = [];
  const seek = (/** @type {number} */ step) => player.visit(step);
  const mark = () => charts.forEach(({ area }) => area.mark(player.shownStep));
  player.store.watch(() => [player.shownStep], mark);
  return latestOnly(async (/** @type {Span} */ span) => {
    const figures = await read(JSON.stringify({ ...span, agent: player.store.state.agent }));
    while (charts.length < figures.length) charts.push(new Chart(plotly, { seek, zoom }));
    const sections = figures.map((_, rank) => charts[rank].section);
    // Putting them in again would end a press on one.
    if (grid.lastChild !== sections.at(-1)) fill(grid, ...sections);
    for (const [rank, figure] of figures.entries()) await charts[rank].draw(figure, span);
    mark();
  });
}

function leftOutNote() {
  const note = element("p", { id: "uncharted", class: "remark", hidden: "" });
  get("metric_names").then((/** @type {Record<string, string[]>} */ { charted, left_out }) => {
    if (!left_out.length) return;
    const names = left_out.slice(0, MOST_NAMES_LISTED).join(", ");
    const all = counted(charted.length + left_out.length, "metric");
    const more = left_out.length > MOST_NAMES_LISTED ? " and others" : "";
    const text = `Of ${all}, ${charted.length} are charted. SQL’s metrics table also has ${names}${more}.`;
    showText(note, text);
  });
  return note;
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
