/** The agents themselves: tokens or dots, and the selection's ring. */

/** @import { Scene } from "./scene.js" */
/** @import { Ring } from "./sprites.js" */
/** @import { Token } from "./tokens.js" */
import { themed } from "../canvas.js";
import { dot, stamp } from "./scene.js";

/** @param {Scene} scene */
export function paintAgents(scene) {
  const { pen, view, moment, size, far, encoding, rules } = scene;
  for (const token of scene.tokens.values()) {
    const at = view.pixel(token);
    if (!view.shows(at, size) || encoding.isGround(moment.frame, token.row)) continue;
    if (!far) {
      paintToken(scene, token, size * token.size);
      continue;
    }
    const { hollow, size: share } = encoding.build(moment.frame, token.row);
    const width = Math.min(size, rules.most_dot) * share;
    pen.globalAlpha = hollow ? rules.hollow_dot_opacity : 1;
    if (!paintHeading(scene, token, width * 1.6, rules.dart)) {
      dot(scene, at, width, encoding.flat(encoding.style(moment.frame, token.row)));
    }
    pen.globalAlpha = 1;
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
  const { view, moment, rules, encoding } = scene;
  const { hollow } = encoding.build(moment.frame, token.row);
  const look = encoding.look(encoding.style(moment.frame, token.row), hollow);
  const { has_darts } = encoding.looks;
  if (
    !look ||
    (paintHeading(scene, token, width, has_darts ? rules.dart : rules.beak) && has_darts)
  )
    return;
  const ring = hollow || width < rules.least_ringed_token ? [] : ringOf(scene, token.row);
  const size = Math.max(scene.size, Math.round(width));
  stamp(scene, scene.sprites.token(look, size, ring), view.pixel(token), width / size);
}

/** False if the agent has no heading.
 * @param {Scene} scene @param {Token} token @param {number} width @param {number[][]} outline */
function paintHeading({ pen, view, world, encoding, moment: { frame } }, token, width, outline) {
  const heading = frame.looks.heading?.[token.row] ?? null;
  if (heading === null) return false;
  const [{ x, y }, angle] = [
    view.pixel(token),
    ((world.y_up ? -heading : heading) * Math.PI) / 180,
  ];
  const [cos, sin] = [Math.cos(angle) * width, Math.sin(angle) * width];
  pen.beginPath();
  for (const [a, b] of outline) pen.lineTo(x + a * cos - b * sin, y + a * sin + b * cos);
  pen.closePath();
  pen.fillStyle = pen.strokeStyle = encoding.flat(encoding.style(frame, token.row));
  pen.lineWidth = 1;
  if (encoding.build(frame, token.row).hollow) pen.stroke();
  else pen.fill();
  return true;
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
