/** The agents and their labels. */

/** @import { Moment } from "../data/pages.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Ring } from "./sprites.js" */
/** @import { Token } from "./tokens.js" */
import { themed } from "../canvas.js";
import { SMALLEST_SPRITE, dot, pill, stamp } from "./scene.js";

const SMALLEST_RINGED = 14;
const RING_PARTS = 16;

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
