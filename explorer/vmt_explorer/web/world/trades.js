/** A step's trades: a halo for each trader, and arrows along which the goods change hands. */

/** @import { Trade } from "../types.js" */
/** @import { Scene } from "./scene.js" */
import { themed } from "../canvas.js";
import { nearest } from "./camera.js";
import { plus } from "./placement.js";
import { arrow, stamp } from "./scene.js";
import { eased } from "./tokens.js";

/** The trades in view with the pixels of their two agents, the selected agent's first.
 * Among dots, only its own.
 * @param {Scene} scene */
export function dealsIn({ moment, tokens, view, world, agent, far }) {
  const own = (/** @type {Trade} */ trade) => Number(trade.agents.includes(agent ?? ""));
  const trades = moment.frame.trades.toSorted((a, b) => own(b) - own(a));
  return trades.flatMap((trade) => {
    const [one, other] = trade.agents.map((id) => tokens.get(id));
    if (!one || !other || (far && !own(trade))) return [];
    const ends = [view.pixel(one), view.pixel(nearest(world, one, other))];
    return view.shows(ends[0], 0) ? [{ trade, ends }] : [];
  });
}

/** A halo behind each agent that trades.
 * @param {Scene} scene */
export function paintGlows(scene) {
  const { pen, size } = scene;
  pen.beginPath();
  for (const { x, y } of dealsIn(scene).flatMap(({ ends }) => ends)) {
    pen.moveTo(x, y);
    pen.arc(x, y, Math.max(size, 8) * 0.75, 0, 2 * Math.PI);
  }
  pen.fillStyle = themed("gain");
  pen.globalAlpha = 0.27;
  pen.fill();
  pen.globalAlpha = 1;
}

/** The way of one side's goods, as offsets from their giver. The two bulge to opposite sides.
 * @param {Scene} scene @param {Trade} trade @param {number} side */
export function arc({ tokens, world, cell, size, rules }, trade, side) {
  const [from, other] = [side, 1 - side].map((n) => tokens.get(trade.agents[n]) ?? { x: 0, y: 0 });
  const to = nearest(world, from, other);
  const [dx, dy] = [(to.x - from.x) * cell, (to.y - from.y) * cell];
  const angle = dx || dy ? Math.atan2(dy, dx) : side * Math.PI;
  const { bulge, upright_bulge } = rules.arc;
  const height = Math.max(size / 2, 9) + bulge + upright_bulge * Math.abs(Math.sin(angle));
  const offset = (/** @type {number} */ share) => {
    const run = (1 - Math.cos(share * Math.PI)) / 2;
    const rise = height * Math.abs(Math.sin(share * Math.PI)) ** 0.7;
    return { x: dx * run + Math.sin(angle) * rise, y: dy * run - Math.cos(angle) * rise };
  };
  return { angle, offset };
}

/** An arrow each way, with the good travelling along it. Agents are painted over these.
 * @param {Scene} scene @param {Trade[]} trades */
export function paintExchanges(scene, trades) {
  const { tokens, view, moment, rules, sprites } = scene;
  for (const trade of trades) {
    trade.agents.forEach((id, side) => {
      const [giver, look] = [tokens.get(id), moment.page.goods[trade.gave[side]]];
      if (!giver) return;
      const { offset } = arc(scene, trade, side);
      const at = (/** @type {number} */ share) => plus(view.pixel(giver), offset(share));
      arrow(scene, rules.arc.points.map(at), look.colour, 2);
      if (moment.progress >= 1) return;
      stamp(scene, sprites.plain(look, 16), at(eased(rules, moment.progress)));
    });
  }
}
