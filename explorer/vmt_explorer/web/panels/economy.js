/** The side panel while no agent is selected, and the list of bookmarks. */

/** @import { Frame } from "../types.js" */
/** @import { World } from "../world/types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Player } from "../state/player.js" */
/** @import { Form } from "./plot.js" */
import { bar, button, byId, element, fill, heading } from "../dom.js";
import { figure } from "../format.js";
import { linkTo } from "../state/address.js";
import { Plot } from "./plot.js";
import { refill } from "./presses.js";

const LATEST_TRADES = 6;
const MOST_ACTIONS = 9;
const DOINGS = new Map([
  ["trade", "Trading"],
  ["collect", "Collecting"],
  ["pair", "Pairing"],
  ["unpair", "Parting"],
  ["move", "Moving"],
  ["idle", "Idle"],
]);

/** How each series of the economy is titled and drawn.
 * @param {World} world @returns {Record<string, {title: string, colour: string, form: Form}>} */
export function seriesStyles({ goods }) {
  const price = goods.length > 1 ? `Price of ${goods[0]}, in ${goods[1]}` : "Price";
  return {
    avg_utility: { title: "Mean utility", colour: "gain", form: "line" },
    trade_count: { title: "Trades a step", colour: "accent", form: "bars" },
    price: { title: price, colour: "first", form: "dots" },
    moves: { title: "Agents that moved", colour: "second", form: "line" },
    agent_count: { title: "Agents alive", colour: "accent", form: "line" },
    resource_count: { title: "Resources", colour: "muted", form: "line" },
  };
}

/** @param {Player} player */
export function showEconomy(player) {
  const panel = byId("economy");
  const [plots, doing, trades] = [element("div"), element("section"), element("section")];
  const own = element("div");
  fill(panel, plots, own, doing, trades);
  player.source.plots().then((found) => {
    for (const series of found.plots) {
      const plot = new Plot(player, { title: series.title, colour: "second", form: "line" });
      own.append(plot.section);
      plot.show(series);
    }
    own.append(...found.remarks.map((text) => element("p", { class: "remark" }, text)));
  });
  const styles = seriesStyles(player.run.world);
  player.source.series().then((series) => {
    const varying = Object.keys(styles).filter((name) => new Set(series[name].values).size > 1);
    for (const name of varying.slice(0, player.run.is_economy ? 3 : 0)) {
      const plot = new Plot(player, styles[name]);
      plots.append(plot.section);
      plot.show(series[name]);
    }
  });
  player.store.watch(
    ({ moment, agent }) => [moment?.frame, agent],
    ({ moment, agent }) => {
      panel.hidden = agent !== null;
      if (!moment || panel.hidden) return;
      refill(doing, ...(player.run.is_economy ? doings(moment.frame) : []));
      refill(trades, ...latestTrades(moment));
    },
  );
}

/** @param {Frame} frame */
function doings({ agents, counts: held }) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const action of agents.action) if (action) counts.set(action, (counts.get(action) ?? 0) + 1);
  if (!counts.size) {
    const hint = agents.id.length > 0 && "Press play, then choose an agent to see why it acts.";
    return [element("p", { class: "remark" }, hint)];
  }
  const actions = [...new Set([...DOINGS.keys(), ...counts.keys()])].slice(0, MOST_ACTIONS);
  const cells = actions.flatMap((action) => [
    element("span", {}, DOINGS.get(action) ?? action),
    bar([{ share: (counts.get(action) ?? 0) / agents.id.length, colour: "var(--accent)" }]),
    element("span", { class: "figure" }, figure(counts.get(action) ?? 0)),
  ]);
  const part = held.agents > agents.id.length && element("small", {}, "of those shown");
  return [heading("Doing now", part), element("div", { class: "bars" }, ...cells)];
}

/** @param {Moment} moment */
function latestTrades({ frame, page }) {
  const passed = page.frames.filter(({ step }) => step <= frame.step);
  const trades = [...page.earlier_trades, ...passed.flatMap((each) => each.trades)];
  const links = trades
    .slice(-LATEST_TRADES)
    .reverse()
    .map(({ step, text, agents }) =>
      element("a", { class: "row", href: linkTo(step, agents[0]) }, ...stepAndText(step, text)),
    );
  return links.length ? [heading("Latest trades"), ...links] : [];
}

/** @param {number} step @param {string} text */
function stepAndText(step, text) {
  return [element("span", { class: "step" }, figure(step)), element("span", {}, text)];
}

/** @param {Player} player */
export function showBookmarks(player) {
  const rows = player.run.bookmarks.map(({ step, name }) =>
    button({ class: "row" }, () => player.visit(step), ...stepAndText(step, name)),
  );
  const { bookmarks_problem } = player.run;
  const problem = bookmarks_problem && element("p", { class: "remark" }, bookmarks_problem);
  if (!rows.length && !problem) return;
  fill(byId("marks"), element("section", {}, heading("Bookmarks"), ...rows, problem));
}
