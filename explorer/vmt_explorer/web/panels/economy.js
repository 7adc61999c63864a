/** The side panel's overview, shown while no agent is selected, and the list of bookmarks. */

/** @import { SeriesStyle } from "../diagrams/series.js" */
import { sidePanelChart } from "../diagrams/series.js";
import { button, byId, element, heading, noticeParagraph, section, stackedBar } from "../dom.js";
import { formatInteger } from "../format.js";
import { linkTo } from "../state/url.js";
import { updateChildren } from "./updates.js";

const MAX_LATEST_TRADES = 6;
const MAX_ACTIONS = 9;
const ACTION_LABELS = new Map([
  ["trade", "Trading"],
  ["collect", "Collecting"],
  ["pair", "Pairing"],
  ["unpair", "Parting"],
  ["move", "Moving"],
  ["idle", "Still"],
]);

/** Return the title, colour and chart type of each economy-wide series.
 * @param {RunOutline} run @returns {Record<string, SeriesStyle>} */
export function seriesStyles({ price_title }) {
  return {
    avg_utility: { title: "Mean utility", color: "gain", form: "line" },
    trade_count: { title: "Trades a step", color: "accent", form: "bars" },
    price: { title: price_title, color: "first", form: "dots" },
    moves: { title: "Agents that moved", color: "second", form: "line" },
    agent_count: { title: "Agents", color: "second", form: "line" },
    resource_count: { title: "Resources", color: "first", form: "line" },
  };
}

/** @param {Player} player */
export function showEconomy(player) {
  const panel = byId("economy");
  document.body.classList.toggle("only-series", player.run.has_only_series);
  const [economyCharts, modelCharts] = [element("div"), element("div")];
  const [actionsSection, trades] = [element("section"), element("section")];
  panel.append(economyCharts, modelCharts, actionsSection, trades);
  /** @param {Element} parent @param {SeriesStyle} style @param {Series} series */
  const addChart = (parent, style, series) => {
    const chart = sidePanelChart(player, style);
    parent.append(chart.element);
    chart.show(series);
  };
  player.source.plots().then(({ plots, remarks }) => {
    for (const series of plots) {
      addChart(modelCharts, { title: series.title, color: "second", form: "line" }, series);
    }
    modelCharts.append(...remarks.map(noticeParagraph));
  });
  const styles = seriesStyles(player.run);
  player.source.series().then((series) => {
    const varying = Object.keys(styles).filter((name) => new Set(series[name].values).size > 1);
    for (const name of varying.slice(0, player.run.is_economy ? 3 : 0)) {
      addChart(economyCharts, styles[name], series[name]);
    }
  });
  player.store.watchFrames(["agent"], (moment, { agent }) => {
    panel.hidden = agent !== null;
    if (panel.hidden) return;
    updateChildren(actionsSection, ...(player.run.is_economy ? actionCounts(moment.frame) : []));
    updateChildren(trades, ...latestTrades(moment));
  });
}

/** Return a bar chart of how many agents are taking each action in `frame`.
 * @param {Frame} frame */
function actionCounts({ agents, counts: totals }) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const action of agents.action) if (action) counts.set(action, (counts.get(action) ?? 0) + 1);
  if (!counts.size) {
    const hint = agents.id.length > 0 && "Press play, then choose an agent to see why it acts.";
    return [noticeParagraph(hint)];
  }
  const actions = [...new Set([...ACTION_LABELS.keys(), ...counts.keys()])].slice(0, MAX_ACTIONS);
  const cells = actions.flatMap((action) => [
    element("span", {}, ACTION_LABELS.get(action) ?? action),
    stackedBar("var(--accent)", (counts.get(action) ?? 0) / agents.id.length),
    element("span", { class: "numeric" }, formatInteger(counts.get(action) ?? 0)),
  ]);
  const part = totals.agents > agents.id.length && element("small", {}, "of those shown");
  return [heading("What the agents are doing", part), element("div", { class: "bars" }, ...cells)];
}

/** @param {Moment} moment */
function latestTrades({ frame, page }) {
  const framesSoFar = page.frames.filter(({ step }) => step <= frame.step);
  const trades = [...page.earlier_trades, ...framesSoFar.flatMap((each) => each.trades)];
  const links = trades
    .slice(-MAX_LATEST_TRADES)
    .reverse()
    .map(({ step, text, agents }) =>
      element("a", { class: "row", href: linkTo(step, agents[0]) }, ...stepAndText(step, text)),
    );
  return links.length ? [heading("Latest trades"), ...links] : [];
}

/** @param {number} step @param {string} text */
function stepAndText(step, text) {
  return [element("span", { class: "step" }, formatInteger(step)), element("span", {}, text)];
}

/** @param {Player} player */
export function showBookmarks(player) {
  const rows = player.run.bookmarks.map(({ step, name }) =>
    button({ class: "row" }, () => player.pauseAt(step), ...stepAndText(step, name)),
  );
  const { bookmarks_problem } = player.run;
  const problem = bookmarks_problem && noticeParagraph(bookmarks_problem);
  byId("bookmarks").append(section("Bookmarks", ...rows, problem) ?? "");
}
