/** Lines over the ground: targets, partner links, trails and the field of view. */

/** @import { Frame } from "../types.js" */
/** @import { Point } from "./camera.js" */
/** @import { Scene } from "./scene.js" */
import { clamp, themed } from "../canvas.js";
import { distance, isHexagonal, nearest, spotOf } from "./camera.js";
import { arrow, line } from "./scene.js";
import { tokensOf } from "./tokens.js";

/** The agents in view or, where their lines would be a tangle, only the selected one.
 * @param {Scene} scene */
function linedTokens({ tokens, agent, view, size, far, rules }) {
  const seen = far ? [] : [...tokens].filter(([, token]) => view.shows(view.pixel(token), size));
  if (!far && seen.length <= rules.most_linked_agents) return seen;
  const own = tokens.get(agent ?? "");
  return agent !== null && own ? [/** @type {const} */ ([agent, own])] : [];
}

/** @param {Scene} scene @param {Point} from @param {Point} to */
function ends({ view, world }, from, to) {
  return [view.pixel(from), view.pixel(nearest(world, from, to))];
}

/** An arrow to each agent's target. The selected agent's stands out.
 * @param {Scene} scene */
export function paintTargets(scene) {
  const { pen, world, agent, size, rules } = scene;
  const { target_x, target_y, intent, partner } = scene.moment.frame.agents;
  const colours = new Map(Object.entries(rules.target_colours).map(([k, v]) => [k, themed(v)]));
  const [lined, foraging] = [linedTokens(scene), themed("gain")];
  const crowded = lined.length > rules.crowd;
  const calm = agent !== null || crowded ? 0.4 : 0.7;
  const quiet = crowded ? rules.quiet_in_a_crowd : rules.quiet_intents;
  for (const [id, token] of lined) {
    const target = spotOf(world, target_x[token.row], target_y[token.row]);
    // A pair is joined by its link already.
    if (!target || partner[token.row]) continue;
    if (id !== agent && quiet.includes(intent[token.row] ?? "")) continue;
    const [from, to] = ends(scene, token, target);
    const share = 1 - (size * 0.25) / distance(from, to);
    if (distance(from, to) < size * 0.85) continue;
    const tip = { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
    const colour = colours.get(intent[token.row] ?? "") ?? foraging;
    pen.globalAlpha = id === agent ? 1 : calm;
    arrow(scene, [from, tip], colour, id === agent ? 2.4 : 1.5);
  }
  pen.globalAlpha = 1;
}

/** @param {Scene} scene */
export function paintPartners(scene) {
  const { partner } = scene.moment.frame.agents;
  const colour = themed("second");
  for (const [, token] of linedTokens(scene)) {
    const other = scene.tokens.get(partner[token.row] ?? "");
    if (other) line(scene, ends(scene, token, other), colour, Math.min(scene.size / 7, 3));
  }
}

/** @param {Scene} scene @param {Frame[]} earlier The frames before this one, newest first. */
export function paintTrails(scene, earlier) {
  const { pen, moment } = scene;
  const past = earlier.map((frame) => tokensOf(scene, frame));
  for (const [id, token] of linedTokens(scene)) {
    const { colour } = scene.encoding.style(moment.frame, token.row);
    let from = token;
    for (const [age, tokens] of past.entries()) {
      const to = tokens.get(id);
      if (!to) break;
      pen.globalAlpha = 0.6 * (1 - age / past.length);
      line(scene, ends(scene, from, to), colour, clamp(scene.size / 10, 1, 3));
      from = to;
    }
  }
  pen.globalAlpha = 1;
}

/** Dim all that the selected agent cannot see. On a grid, distance is counted in moves.
 * @param {Scene} scene */
export function paintSight({ pen, view, world, tokens, agent, moment }) {
  const token = tokens.get(agent ?? "");
  const sight = token && moment.frame.agents.sight[token.row];
  if (!token || sight === null || sight === undefined || sight < 0) return;
  const reach = (world.continuous ? sight : sight + 0.5) * view.scale;
  // On a hexagonal grid, the cells in sight make a hexagon that is turned by a quarter.
  const turned = world.plane.corners.map(([a, b]) => [b * Math.sqrt(3), a * Math.sqrt(3)]);
  const corners = isHexagonal(world) ? turned : CORNERS;
  const shifts = world.torus ? [-1, 0, 1] : [0];
  pen.save();
  for (const [across, down] of shifts.flatMap((a) => shifts.map((b) => [a, b]))) {
    const { x, y } = view.pixel({
      x: token.x + across * world.plane.period[0],
      y: token.y + down * world.plane.period[1],
    });
    const unseen = new Path2D();
    if (world.continuous) unseen.arc(x, y, reach, 0, 2 * Math.PI);
    else for (const [dx, dy] of corners) unseen.lineTo(x + dx * reach, y + dy * reach);
    unseen.rect(view.left, view.top, view.width, view.height);
    pen.clip(unseen, "evenodd");
  }
  pen.globalAlpha = 0.7;
  pen.fillStyle = themed("background");
  pen.fillRect(view.left, view.top, view.width, view.height);
  pen.restore();
}

const CORNERS = [
  [1, 0],
  [0, 1],
  [-1, 0],
  [0, -1],
];
