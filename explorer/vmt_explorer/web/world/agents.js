/** The agents, their labels and their trades. */

/** @import { Moment } from "../data/pages.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Ring } from "./sprites.js" */
/** @import { Token } from "./tokens.js" */
import { themed } from "../canvas.js";
import { nearest } from "./camera.js";
import { SMALLEST_SPRITE, dot, pill, stamp } from "./scene.js";

const SMALLEST_RINGED = 14;
const RING_PARTS = 16;
const MOST_TRADES_LABELLED = 12;

/** @param {Scene} scene */
export function paintAgents(scene) {
  for (const token of scene.tokens.values()) paintToken(scene, token);
  const selected = scene.tokens.get(scene.agent ?? "");
  if (!selected) return;
  const { pen, view, size } = scene;
  const { x, y } = view.pixel(selected);
  paintToken(scene, selected);
  pen.strokeStyle = themed("text");
  pen.lineWidth = 2.5;
  pen.beginPath();
  pen.arc(x, y, (size * selected.size) / 2 + 4.5, 0, 2 * Math.PI);
  pen.stroke();
}

/** @param {Scene} scene @param {Token} token */
function paintToken(scene, token) {
  const { view, moment, size } = scene;
  const at = view.pixel(token);
  if (!view.shows(at, size)) return;
  const look = moment.page.sorts[moment.frame.agents.sort[token.row]];
  if (size < SMALLEST_SPRITE) return dot(scene, at, size, look.colour);
  const ring = size < SMALLEST_RINGED ? [] : ringOf(moment, token.row);
  stamp(scene, scene.sprites.token(look, size, ring), at, token.size);
}

/** @param {Moment} moment @param {number} row @returns {Ring} */
function ringOf({ frame, page }, row) {
  const held = frame.agents.holdings
    .map(({ good, amount }) => ({ colour: page.goods[good].colour, amount: amount[row] ?? 0 }))
    .filter(({ amount }) => amount > 0);
  const total = held.reduce((sum, { amount }) => sum + amount, 0);
  let passed = 0;
  return held.map(({ colour, amount }) => {
    passed += amount;
    return { colour, end: Math.round((passed / total || 0) * RING_PARTS) / RING_PARTS };
  });
}

/** @param {Scene} scene @param {boolean} ids */
export function paintLabels(scene, ids) {
  const { view, size, agent } = scene;
  if (size < SMALLEST_RINGED) return;
  const [text, plate, ground] = ["text", "raised", "background"].map(themed);
  for (const [id, token] of scene.tokens) {
    const { x, y } = view.pixel(token);
    if (!view.shows({ x, y }, 0)) continue;
    const reach = (size * token.size) / 2;
    if (token.count) pill(scene, `${token.count}`, { x: x + reach, y: y - reach }, ground, text);
    if (ids) pill(scene, id, { x, y: y + reach + (id === agent ? 15 : 8) }, text, plate);
  }
}

/** The goods changing hands, and each side's gain.
 * @param {Scene} scene */
export function paintTrades(scene) {
  const { view, world, moment, size, tokens } = scene;
  const { trades } = moment.frame;
  const travel = moment.progress < 1 ? moment.progress : 0.5;
  const [gain, loss, plate] = ["gain", "warning", "panel"].map(themed);
  const roomy = trades.length <= MOST_TRADES_LABELLED && size >= SMALLEST_RINGED;
  for (const trade of trades) {
    for (const side of [0, 1]) {
      const [own, other] = [tokens.get(trade.agents[side]), tokens.get(trade.agents[1 - side])];
      if (!own || !other) continue;
      const [from, to] = [view.pixel(own), view.pixel(nearest(world, own, other))];
      if (!view.shows(from, size)) continue;
      const angle = Math.atan2(to.y - from.y || (from.x === to.x ? side - 0.5 : 0), to.x - from.x);
      const bow = Math.sin(Math.PI * travel) * size * 0.6;
      const x = from.x + (to.x - from.x) * travel + Math.sin(angle) * bow;
      const y = from.y + (to.y - from.y) * travel - Math.cos(angle) * bow;
      stamp(scene, scene.sprites.plain(moment.page.goods[trade.gave[side]], size * 0.6), { x, y });
      const text = trade.gains[side];
      if (!text || !(roomy || trade.agents.includes(scene.agent ?? ""))) continue;
      const away = {
        x: from.x - Math.cos(angle) * (size / 2 + 26),
        y: from.y - Math.sin(angle) * (size / 2 + 15),
      };
      pill(scene, text, away, plate, text.startsWith("−") ? loss : gain);
    }
  }
}
