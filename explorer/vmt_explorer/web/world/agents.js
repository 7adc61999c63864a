/** The agents themselves: tokens or dots, and the selection's ring. */

/** @import { Scene } from "./scene.js" */
/** @import { Ring } from "./sprites.js" */
/** @import { Token } from "./tokens.js" */
import { themed } from "../canvas.js";
import { dot, stamp } from "./scene.js";

/** @param {Scene} scene */
export function paintAgents(scene) {
  const theme = document.documentElement.dataset.theme ?? "dark";
  const { view, moment, size, far } = scene;
  for (const token of scene.tokens.values()) {
    const at = view.pixel(token);
    if (!view.shows(at, size)) continue;
    const look = moment.page.sorts[moment.frame.agents.sort[token.row]];
    if (far) dot(scene, at, Math.min(size, 12), look.dots?.[theme] ?? look.colour);
    else paintToken(scene, token, size * token.size);
  }
}

/** Bring the selected agent to the front, in a ring.
 * @param {Scene} scene */
export function paintSelection(scene) {
  const { pen, view, agent, rules } = scene;
  const token = scene.tokens.get(agent ?? "");
  if (agent === null || !token) return;
  const [{ x, y }, radius] = [view.pixel(token), radiusOf(scene, agent, token)];
  paintToken(scene, token, 2 * (radius - rules.selection_ring));
  pen.strokeStyle = themed("text");
  pen.lineWidth = 2.5;
  pen.beginPath();
  pen.arc(x, y, radius - 1.25, 0, 2 * Math.PI);
  pen.stroke();
}

/** Half an agent's width in pixels, with its ring if it is selected.
 * @param {Scene} scene @param {string} id @param {Token} token */
export function radiusOf({ agent, size, rules }, id, token) {
  if (id !== agent) return (size * token.size) / 2;
  return Math.max(size * token.size, rules.least_selected_token) / 2 + rules.selection_ring;
}

/** @param {Scene} scene @param {Token} token @param {number} width */
function paintToken(scene, token, width) {
  const { view, moment, rules } = scene;
  const look = moment.page.sorts[moment.frame.agents.sort[token.row]];
  const ring = width < rules.least_ringed_token ? [] : ringOf(scene, token.row);
  const size = Math.max(scene.size, Math.round(width));
  stamp(scene, scene.sprites.token(look, size, ring), view.pixel(token), width / size);
}

/** @param {Scene} scene @param {number} row @returns {Ring} */
function ringOf({ moment: { frame, page }, rules: { most_ringed_goods, ring_parts } }, row) {
  if (frame.agents.holdings.length < 2) return [];
  const held = frame.agents.holdings
    .slice(0, most_ringed_goods)
    .map(({ good, amount }) => ({ colour: page.goods[good].colour, amount: amount[row] ?? 0 }))
    .filter(({ amount }) => amount > 0);
  const total = held.reduce((sum, { amount }) => sum + amount, 0);
  let passed = 0;
  return held.map(({ colour, amount }) => {
    passed += amount;
    return { colour, end: Math.round((passed / total || 0) * ring_parts) / ring_parts };
  });
}
