/** Paints a step's trades: a halo behind each trader, and arrows that show the goods exchanged. */

/** @import { Trade } from "../types.js" */
/** @import { WorldScene } from "./scene.js" */
import { themeColor } from "../canvas.js";
import { nearestCopy } from "./camera.js";
import { addPoints } from "./placement.js";
import { drawArrow, drawSprite } from "./scene.js";
import { easedFraction } from "./tokens.js";

/** Return the visible trades with their two agents' pixels, the selected agent's trades first. When
 * agents are drawn as dots, only the selected agent's trades are returned.
 * @param {WorldScene} scene */
export function visibleTrades({ moment, tokens, view, world, agent, drawsDots }) {
  const isSelectedTrade = (/** @type {Trade} */ trade) =>
    Number(trade.agents.includes(agent ?? ""));
  const trades = moment.frame.trades.toSorted((a, b) => isSelectedTrade(b) - isSelectedTrade(a));
  return trades.flatMap((trade) => {
    const [one, other] = trade.agents.map((id) => tokens.get(id));
    if (!one || !other || (drawsDots && !isSelectedTrade(trade))) return [];
    const ends = [view.pixel(one), view.pixel(nearestCopy(world, one, other))];
    return view.isInView(ends[0], 0) ? [{ trade, ends }] : [];
  });
}

/** Paint a halo behind each agent that trades in this step. @param {WorldScene} scene */
export function paintTradeHalos(scene) {
  const { ctx, size } = scene;
  ctx.beginPath();
  for (const { x, y } of visibleTrades(scene).flatMap(({ ends }) => ends)) {
    ctx.moveTo(x, y);
    ctx.arc(x, y, Math.max(size, 8) * 0.75, 0, 2 * Math.PI);
  }
  ctx.fillStyle = themeColor("gain");
  ctx.globalAlpha = 0.27;
  ctx.fill();
  ctx.globalAlpha = 1;
}

/** Return the curve along which one trader's goods travel, as pixel offsets from that trader. The
 * two traders' curves bulge to opposite sides.
 * @param {WorldScene} scene @param {Trade} trade @param {number} side */
export function tradeArc({ tokens, world, cell, size, rules }, trade, side) {
  const [from, other] = [side, 1 - side].map((n) => tokens.get(trade.agents[n]) ?? { x: 0, y: 0 });
  const to = nearestCopy(world, from, other);
  const [dx, dy] = [(to.x - from.x) * cell, (to.y - from.y) * cell];
  const angle = dx || dy ? Math.atan2(dy, dx) : side * Math.PI;
  const { bulge, upright_bulge } = rules.arc;
  const height = Math.max(size / 2, 9) + bulge + upright_bulge * Math.abs(Math.sin(angle));
  const offset = (/** @type {number} */ fraction) => {
    const run = (1 - Math.cos(fraction * Math.PI)) / 2;
    const rise = height * Math.abs(Math.sin(fraction * Math.PI)) ** 0.7;
    return { x: dx * run + Math.sin(angle) * rise, y: dy * run - Math.cos(angle) * rise };
  };
  return { angle, offset };
}

/** Paint two arrows for each trade, with each good moving along its arrow.
 * @param {WorldScene} scene @param {Trade[]} trades */
export function paintTradeArrows(scene, trades) {
  const { tokens, view, moment, rules, sprites } = scene;
  for (const trade of trades) {
    trade.agents.forEach((id, side) => {
      const [giver, look] = [tokens.get(id), moment.page.goods[trade.gave[side]]];
      if (!giver) return;
      const { offset } = tradeArc(scene, trade, side);
      const at = (/** @type {number} */ fraction) => addPoints(view.pixel(giver), offset(fraction));
      drawArrow(scene, rules.arc.points.map(at), look.color, 2);
      if (moment.progress >= 1) return;
      drawSprite(scene, sprites.plainSprite(look, 16), at(easedFraction(rules, moment.progress)));
    });
  }
}
