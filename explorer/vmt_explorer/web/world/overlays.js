/** Overlays on the world: trails, targets, partners and the field of view. */

import { themeColor } from "../canvas.js";
import { distance, isHexagonal, pointBetween, worldPoint } from "./camera.js";
import { drawArrow, drawLine, setPen } from "./scene.js";
import { frameTokens } from "./tokens.js";

/** Return the agents to draw lines for: all in view, or only the selected ones in a crowd.
 * @param {WorldScene} scene */
function tokensWithLines({ tokens, selection, isVisible, drawsDots, rules }) {
  const visible = !drawsDots && [...tokens].filter(([, token]) => isVisible(token));
  if (visible && visible.length <= rules.max_linked_agents) return visible;
  return selection.flatMap((id) => {
    const token = tokens.get(id);
    return token ? [/** @type {const} */ ([id, token])] : [];
  });
}

/** Paint a fading line through each agent's last few positions.
 * @param {WorldScene} scene @param {Frame[]} earlier The previous frames, newest first. */
export function paintTrails(scene, earlier) {
  const { view, moment, rules, encoding } = scene;
  const past = earlier.map((frame) => frameTokens(scene, frame));
  for (const [id, token] of tokensWithLines(scene)) {
    let from = token;
    for (const [age, tokens] of past.entries()) {
      const to = tokens.get(id);
      if (!to) break;
      const freshness = 1 - age / rules.trail_frames;
      setPen(
        scene,
        encoding.styleOf(moment.frame, token.row).color,
        0.6 * freshness,
        1 + freshness,
      );
      drawLine(scene, view.segment(from, to));
      from = to;
    }
  }
}

/** Paint an arrow from each agent to its target, bolder for the selected agents.
 * @param {WorldScene} scene */
export function paintTargets(scene) {
  const { world, view, selection, size, rules } = scene;
  const { target_x, target_y, intent, partner } = scene.moment.frame.agents;
  const colors = new Map(Object.entries(rules.target_colors).map(([k, v]) => [k, themeColor(v)]));
  const defaultColor = themeColor("gain");
  const tokens = tokensWithLines(scene);
  const isCrowd = tokens.length > rules.crowd;
  const opacity = selection.length || isCrowd ? 0.4 : 0.7;
  const hiddenIntents = isCrowd ? rules.hidden_intents_in_crowd : rules.hidden_intents;
  const gap = Math.min(view.scale, size) * 0.25;
  for (const [id, token] of tokens) {
    const target = worldPoint(world, target_x[token.row], target_y[token.row]);
    const isSelected = selection.includes(id);
    // Partners are already joined by their link.
    if (!target || partner[token.row]) continue;
    if (!isSelected && hiddenIntents.includes(intent[token.row] ?? "")) continue;
    const [from, to] = view.segment(token, target);
    if (distance(from, to) <= size * 0.6 + gap) continue;
    const color = colors.get(intent[token.row] ?? "") ?? defaultColor;
    setPen(scene, color, isSelected ? 1 : opacity, isSelected ? 2.4 : 1.5);
    drawArrow(scene, [from, pointBetween(to, from, gap / distance(from, to))]);
  }
}

/** @param {WorldScene} scene */
export function paintPartners(scene) {
  const { partner } = scene.moment.frame.agents;
  setPen(scene, themeColor("second"), 0.75, Math.min(scene.size / 4, 3));
  for (const [id, token] of tokensWithLines(scene)) {
    if (scene.world.rulers && !scene.selection.includes(id)) continue;
    const other = scene.tokens.get(partner[token.row] ?? "");
    if (other) drawLine(scene, scene.view.segment(token, other));
  }
}

/** Dim everything that the selected agent cannot see. On a grid, distance is counted in moves.
 * @param {WorldScene} scene */
export function paintSight(scene) {
  const { ctx, view, world, tokens, agent } = scene;
  const { x, y, sight } = scene.moment.frame.agents;
  const token = tokens.get(agent ?? "");
  const range = (token && sight[token.row]) ?? -1;
  if (!token || range < 0) return;
  const center = world.continuous
    ? token
    : (worldPoint(world, x[token.row], y[token.row]) ?? token);
  const reach = (world.continuous ? range : Math.floor(range) + 0.5) * view.scale;
  // The cells in sight make a diamond or, among hexagons, a hexagon that is turned by a quarter.
  const corners = world.plane.corners.map(([a, b]) =>
    isHexagonal(world) ? [b * Math.sqrt(3), a * Math.sqrt(3)] : [a + b, b - a],
  );
  const shifts = world.torus ? [-1, 0, 1] : [0];
  const [width, height] = world.plane.period;
  ctx.save();
  for (const [across, down] of shifts.flatMap((a) => shifts.map((b) => [a, b]))) {
    const at = view.pixel({ x: center.x + across * width, y: center.y + down * height });
    const outOfSight = new Path2D();
    if (world.continuous) outOfSight.arc(at.x, at.y, reach, 0, 2 * Math.PI);
    else for (const [dx, dy] of corners) outOfSight.lineTo(at.x + dx * reach, at.y + dy * reach);
    outOfSight.rect(view.left, view.top, view.width, view.height);
    ctx.clip(outOfSight, "evenodd");
  }
  setPen(scene, themeColor("background"), 0.7);
  ctx.fillRect(view.left, view.top, view.width, view.height);
  ctx.restore();
}
