/** Paints a step's trades: a halo behind each trader, and arrows that show the goods exchanged. */

/** @import { Trade } from "../types.js" */
import { themeColor } from "../canvas.js";
import { MARGIN_PIXELS } from "./camera.js";
import { addPoints } from "./placement.js";
import { circles, drawArrow, drawSprite, setPen } from "./scene.js";
import { easedFraction } from "./tokens.js";

const MAX_MARKED_TRADES = 300;

/** @param {WorldScene} scene @param {Trade} trade */
export function isSelectedTrade({ selection }, { agents }) {
  return agents.some((id) => selection.includes(id));
}

/** Return the trades between agents in view, the selected agents' first. The others are left out
 * among dots, and when a selected pair trades.
 * @param {WorldScene} scene */
export function visibleTrades(scene) {
  const { moment, tokens, view, selection, drawsDots, world, rules } = scene;
  const own = moment.frame.trades.filter((trade) => isSelectedTrade(scene, trade));
  const pairTrades = own.some(({ agents }) => agents.every((id) => selection.includes(id)));
  // Traders at invented places are far apart, and many such trades would be a tangle.
  const isTangle = world.is_invented && moment.frame.trades.length > rules.groups.max_trades;
  const hidesOthers = drawsDots || pairTrades || isTangle;
  const others = hidesOthers ? [] : moment.frame.trades.slice(0, MAX_MARKED_TRADES);
  const isInView = (/** @type {Token | undefined} */ token) =>
    token && view.isInView(view.pixel(token), -MARGIN_PIXELS);
  const marked = new Set([...own.slice(0, MAX_MARKED_TRADES), ...others]);
  return [...marked].filter(({ agents }) => agents.every((id) => isInView(tokens.get(id))));
}

/** Paint a halo behind each agent that trades in this step. @param {WorldScene} scene */
export function paintTradeHalos(scene) {
  const { ctx, view, tokens, size } = scene;
  const ids = visibleTrades(scene).flatMap(({ agents }) => agents);
  const centers = ids.flatMap((id) => tokens.get(id) ?? []).map((token) => view.pixel(token));
  setPen(scene, themeColor("gain"), 0.27);
  ctx.fill(circles(centers, Math.max(size, 8) * 0.75));
}

/** Return the curve along which goods travel from `agents[giver]` to the other agent. `offset`
 * gives its points relative to the giver. The two agents' curves bulge to opposite sides.
 * @param {WorldScene} scene @param {string[]} agents @param {number} giver */
export function tradeArc({ tokens, view, size, rules }, agents, giver) {
  const [own, other] = [giver, 1 - giver].map((n) => tokens.get(agents[n]) ?? { x: 0, y: 0 });
  const [from, to] = view.segment(own, other);
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const angle = dx || dy ? Math.atan2(dy, dx) : giver * Math.PI;
  const { bulge, upright_bulge } = rules.arc;
  const height = Math.max(size / 2, 9) + bulge + upright_bulge * Math.abs(Math.sin(angle));
  const offset = (/** @type {number} */ fraction) => {
    const run = (1 - Math.cos(fraction * Math.PI)) / 2;
    const rise = height * Math.abs(Math.sin(fraction * Math.PI)) ** 0.7;
    return { x: dx * run + Math.sin(angle) * rise, y: dy * run - Math.cos(angle) * rise };
  };
  return { from, to, angle, offset };
}

/** Paint two arrows for each trade, with each good moving along its arrow.
 * @param {WorldScene} scene @param {Trade[]} trades */
export function paintTradeArrows(scene, trades) {
  const { moment, rules, sprites } = scene;
  for (const { agents, gave } of trades) {
    gave.forEach((good, giver) => {
      const look = moment.page.goods[good];
      const { from, offset } = tradeArc(scene, agents, giver);
      const at = (/** @type {number} */ fraction) => addPoints(from, offset(fraction));
      setPen(scene, look.color, 1, 2);
      drawArrow(scene, rules.arc.points.map(at));
      if (moment.progress >= 1) return;
      drawSprite(scene, sprites.sprite(look, 16), at(easedFraction(rules, moment.progress)));
    });
  }
}
