/** Overlays on the world: target arrows, partner links, trails and the field of view. */

/** @import { Frame } from "../types.js" */
/** @import { Point } from "./camera.js" */
/** @import { WorldScene } from "./scene.js" */
import { clamp, themeColor } from "../canvas.js";
import { distance, isHexagonal, nearestCopy, worldPoint } from "./camera.js";
import { drawArrow, drawLine } from "./scene.js";
import { frameTokens } from "./tokens.js";

/** Return the agents to draw lines for: all in view, or only the selected one in a crowd.
 * @param {WorldScene} scene */
function tokensWithLines({ tokens, agent, view, size, drawsDots, rules }) {
  const seen = drawsDots
    ? []
    : [...tokens].filter(([, token]) => view.isInView(view.pixel(token), size));
  if (!drawsDots && seen.length <= rules.max_linked_agents) return seen;
  const own = tokens.get(agent ?? "");
  return agent !== null && own ? [/** @type {const} */ ([agent, own])] : [];
}

/** @param {WorldScene} scene @param {Point} from @param {Point} to */
function lineEnds({ view, world }, from, to) {
  return [view.pixel(from), view.pixel(nearestCopy(world, from, to))];
}

/** Paint an arrow from each agent to its target, with the selected agent's emphasised.
 * @param {WorldScene} scene */
export function paintTargets(scene) {
  const { ctx, world, agent, size, rules } = scene;
  const { target_x, target_y, intent, partner } = scene.moment.frame.agents;
  const colors = new Map(Object.entries(rules.target_colors).map(([k, v]) => [k, themeColor(v)]));
  const [lined, foraging] = [tokensWithLines(scene), themeColor("gain")];
  const crowded = lined.length > rules.crowd;
  const otherOpacity = agent !== null || crowded ? 0.4 : 0.7;
  const hiddenIntents = crowded ? rules.hidden_intents_in_crowd : rules.hidden_intents;
  for (const [id, token] of lined) {
    const target = worldPoint(world, target_x[token.row], target_y[token.row]);
    // Partners are already joined by their link.
    if (!target || partner[token.row]) continue;
    if (id !== agent && hiddenIntents.includes(intent[token.row] ?? "")) continue;
    const [from, to] = lineEnds(scene, token, target);
    const fraction = 1 - (size * 0.25) / distance(from, to);
    if (distance(from, to) < size * 0.85) continue;
    const tip = { x: from.x + (to.x - from.x) * fraction, y: from.y + (to.y - from.y) * fraction };
    const color = colors.get(intent[token.row] ?? "") ?? foraging;
    ctx.globalAlpha = id === agent ? 1 : otherOpacity;
    drawArrow(scene, [from, tip], color, id === agent ? 2.4 : 1.5);
  }
  ctx.globalAlpha = 1;
}

/** @param {WorldScene} scene */
export function paintPartners(scene) {
  const { partner } = scene.moment.frame.agents;
  const color = themeColor("second");
  for (const [, token] of tokensWithLines(scene)) {
    const other = scene.tokens.get(partner[token.row] ?? "");
    if (other) drawLine(scene, lineEnds(scene, token, other), color, Math.min(scene.size / 7, 3));
  }
}

/** @param {WorldScene} scene @param {Frame[]} earlier The previous frames, newest first. */
export function paintTrails(scene, earlier) {
  const { ctx, moment } = scene;
  const past = earlier.map((frame) => frameTokens(scene, frame));
  for (const [id, token] of tokensWithLines(scene)) {
    const { color } = scene.encoding.styleOf(moment.frame, token.row);
    let from = token;
    for (const [age, tokens] of past.entries()) {
      const to = tokens.get(id);
      if (!to) break;
      ctx.globalAlpha = 0.6 * (1 - age / past.length);
      drawLine(scene, lineEnds(scene, from, to), color, clamp(scene.size / 10, 1, 3));
      from = to;
    }
  }
  ctx.globalAlpha = 1;
}

/** Dim everything that the selected agent cannot see. On a grid, distance is counted in moves.
 * @param {WorldScene} scene */
export function paintSight({ ctx, view, world, tokens, agent, moment }) {
  const token = tokens.get(agent ?? "");
  const sight = token && moment.frame.agents.sight[token.row];
  if (!token || sight === null || sight === undefined || sight < 0) return;
  const reach = (world.continuous ? sight : sight + 0.5) * view.scale;
  // On a hexagonal grid, the cells in sight make a hexagon that is turned by a quarter.
  const hexagonCorners = world.plane.corners.map(([a, b]) => [b * Math.sqrt(3), a * Math.sqrt(3)]);
  const corners = isHexagonal(world) ? hexagonCorners : DIAMOND_CORNERS;
  const shifts = world.torus ? [-1, 0, 1] : [0];
  ctx.save();
  for (const [across, down] of shifts.flatMap((a) => shifts.map((b) => [a, b]))) {
    const { x, y } = view.pixel({
      x: token.x + across * world.plane.period[0],
      y: token.y + down * world.plane.period[1],
    });
    const outOfSight = new Path2D();
    if (world.continuous) outOfSight.arc(x, y, reach, 0, 2 * Math.PI);
    else for (const [dx, dy] of corners) outOfSight.lineTo(x + dx * reach, y + dy * reach);
    outOfSight.rect(view.left, view.top, view.width, view.height);
    ctx.clip(outOfSight, "evenodd");
  }
  ctx.globalAlpha = 0.7;
  ctx.fillStyle = themeColor("background");
  ctx.fillRect(view.left, view.top, view.width, view.height);
  ctx.restore();
}

const DIAMOND_CORNERS = [
  [1, 0],
  [0, 1],
  [-1, 0],
  [0, -1],
];
