/** Paints agents as sprites or dots, and the ring around the selected agent. */

/** @import { WorldScene } from "./scene.js" */
/** @import { Ring } from "./sprites.js" */
/** @import { Token } from "./tokens.js" */
import { themeColor } from "../canvas.js";
import { drawDot, drawSprite } from "./scene.js";

/** @param {WorldScene} scene */
export function paintAgents(scene) {
  const { ctx, view, moment, size, drawsDots, encoding, rules } = scene;
  for (const token of scene.tokens.values()) {
    const at = view.pixel(token);
    if (!view.isInView(at, size) || encoding.isTile(moment.frame, token.row)) continue;
    if (!drawsDots) {
      paintToken(scene, token, size * token.size);
      continue;
    }
    const { hollow, size: fraction } = encoding.sizeOf(moment.frame, token.row);
    const width = Math.min(size, rules.max_dot) * fraction;
    ctx.globalAlpha = hollow ? rules.hollow_dot_opacity : 1;
    if (!paintHeading(scene, token, width * 1.6, rules.dart)) {
      drawDot(scene, at, width, encoding.solidColor(encoding.styleOf(moment.frame, token.row)));
    }
    ctx.globalAlpha = 1;
  }
}

/** Paint the selected agent on top of the others, with a ring around it.
 * @param {WorldScene} scene */
export function paintSelection(scene) {
  const { ctx, view, agent, rules } = scene;
  const token = scene.tokens.get(agent ?? "");
  if (agent === null || !token) return;
  const [{ x, y }, radius] = [view.pixel(token), agentRadius(scene, agent, token)];
  paintToken(scene, token, 2 * (radius - rules.selection_ring));
  ctx.strokeStyle = themeColor("text");
  ctx.lineWidth = 2.5;
  ctx.beginPath();
  ctx.arc(x, y, radius - 1.25, 0, 2 * Math.PI);
  ctx.stroke();
}

/** Return an agent's radius in pixels, including its ring if it is selected.
 * @param {WorldScene} scene @param {string} id @param {Token} token */
export function agentRadius({ agent, size, rules }, id, token) {
  if (id !== agent) return (size * token.size) / 2;
  return Math.max(size * token.size, rules.min_selected_token) / 2 + rules.selection_ring;
}

/** @param {WorldScene} scene @param {Token} token @param {number} width */
function paintToken(scene, token, width) {
  const { view, moment, rules, encoding } = scene;
  const { hollow } = encoding.sizeOf(moment.frame, token.row);
  const look = encoding.spriteFor(encoding.styleOf(moment.frame, token.row), hollow);
  const { has_darts } = encoding.looks;
  if (
    !look ||
    (paintHeading(scene, token, width, has_darts ? rules.dart : rules.beak) && has_darts)
  )
    return;
  const ring = hollow || width < rules.min_ringed_token ? [] : holdingsRing(scene, token.row);
  const size = Math.max(scene.size, Math.round(width));
  drawSprite(scene, scene.sprites.ringedSprite(look, size, ring), view.pixel(token), width / size);
}

/** Paint a pointer in the direction that an agent faces. Returns false if it has no heading.
 * @param {WorldScene} scene @param {Token} token @param {number} width
 * @param {number[][]} outline */
function paintHeading({ ctx, view, world, encoding, moment: { frame } }, token, width, outline) {
  const heading = frame.looks.heading?.[token.row] ?? null;
  if (heading === null) return false;
  const [{ x, y }, angle] = [
    view.pixel(token),
    ((world.y_up ? -heading : heading) * Math.PI) / 180,
  ];
  const [cos, sin] = [Math.cos(angle) * width, Math.sin(angle) * width];
  ctx.beginPath();
  for (const [a, b] of outline) ctx.lineTo(x + a * cos - b * sin, y + a * sin + b * cos);
  ctx.closePath();
  ctx.fillStyle = ctx.strokeStyle = encoding.solidColor(encoding.styleOf(frame, token.row));
  ctx.lineWidth = 1;
  if (encoding.sizeOf(frame, token.row).hollow) ctx.stroke();
  else ctx.fill();
  return true;
}

/** Return the coloured segments of the ring that shows an agent's mix of goods.
 * @param {WorldScene} scene @param {number} row @returns {Ring} */
function holdingsRing({ moment: { frame, page }, rules: { max_ringed_goods, ring_parts } }, row) {
  if (frame.agents.holdings.length < 2) return [];
  const held = frame.agents.holdings
    .slice(0, max_ringed_goods)
    .map(({ good, amount }) => ({ color: page.goods[good].color, amount: amount[row] ?? 0 }))
    .filter(({ amount }) => amount > 0);
  const total = held.reduce((sum, { amount }) => sum + amount, 0);
  let cumulative = 0;
  return held.map(({ color, amount }) => {
    cumulative += amount;
    return { color, end: Math.round((cumulative / total || 0) * ring_parts) / ring_parts };
  });
}
