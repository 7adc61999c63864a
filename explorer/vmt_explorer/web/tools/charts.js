/** The Charts tab. Its charts share one range of steps, and zooming in fetches more detail. */

/** @import { SeriesStyle } from "../diagrams/series.js" */
import { cached, latestOnly } from "../data/requests.js";
import { get } from "../data/connection.js";
import { SeriesView, describeMean } from "../diagrams/series.js";
import { StepZoom } from "../diagrams/zoom.js";
import { element, setChildren, showText } from "../dom.js";
import { seriesStyles } from "../panels/economy.js";
import { waitOver } from "../panels/waiting.js";

const USAGE_HINT = "Click a chart to go to that step. Drag across one to zoom in on all.";
const SHOWN_IF_VARYING = ["agent_count", "resource_count"];

/** @param {Player} player @param {HTMLElement} panel */
export function showCharts(player, panel) {
  const { store } = player;
  const grid = element("div", { class: "charts" }, element("p", { class: "muted" }, "Loading…"));
  const shown = element("div", {}, grid);
  /** @type {SeriesView[]} */
  const views = [];
  const fetchCached = cached(2, (/** @type {string} */ key) =>
    fetchCharts(player, JSON.parse(key)),
  );
  const load = latestOnly(async (/** @type {StepRange} */ range) => {
    const key = JSON.stringify({ ...range, agent: store.state.agent });
    const charts = await waitOver(shown, "the charts", fetchCached(key));
    while (views.length < charts.length) views.push(new SeriesView(player, (r) => zoom.zoomTo(r)));
    const sections = views.slice(0, charts.length).map((view) => view.element);
    // Inserting the same elements again would cancel a drag on one of them.
    if (grid.lastChild !== sections.at(-1)) setChildren(grid, ...sections);
    charts.forEach(({ series, ...style }, index) => {
      views[index].show(style, series, range);
      const note = [series.thinned && "thinned, peaks kept", describeMean(series)].filter(Boolean);
      setChildren(views[index].note, note.length > 0 && element("small", {}, note.join(" ")));
    });
  });
  const reload = () => void (store.state.view === "charts" && load(zoom.range));
  const zoom = new StepZoom(player, reload);
  const hint = element("p", { class: "muted" }, USAGE_HINT);
  const toolbar = element("div", { class: "space-between" }, hint, zoom.buttons);
  setChildren(panel, toolbar, unchartedMetricsNotice(), shown);
  store.watchFields(["agent", "view"], reload);
}

function unchartedMetricsNotice() {
  const notice = element("p", { id: "uncharted", class: "notice", hidden: "" });
  get("metric_names").then((names) => showText(notice, names.notice));
  return notice;
}

/** Fetch the selected agent's utility, the economy's series and the metrics, over a range.
 * @param {Player} player @param {StepRange & {agent: string | null}} request
 * @returns {Promise<(SeriesStyle & {series: Series})[]>} */
async function fetchCharts({ run, source }, { agent, ...range }) {
  /** @type {[Record<string, Series>, Record<string, Series>, (Series & {name: string})[],
   *   Series?]} */
  const [wholeRun, economy, metrics, utility] = await Promise.all([
    source.series(),
    get("series", range),
    get("metrics", range),
    agent === null ? undefined : get("utility", { ...range, agent }),
  ]);
  const isWorthShowing = (/** @type {string} */ name) =>
    new Set(wholeRun[name].values).size > (SHOWN_IF_VARYING.includes(name) ? 1 : 0);
  /** @param {string} title @param {Series} series @param {string} color */
  const line = (title, series, color) =>
    /** @type {const} */ ({ title, series, color, form: "line" });
  const name = run.names[agent ?? ""] ?? `agent ${agent}`;
  return [
    ...(utility?.steps.length ? [line(`Utility of ${name}`, utility, "gain")] : []),
    ...Object.entries(seriesStyles(run))
      .filter(([name]) => isWorthShowing(name))
      .map(([name, style]) => ({ ...style, series: economy[name] })),
    ...metrics.map((series) => line(series.name, series, "accent")),
  ];
}
