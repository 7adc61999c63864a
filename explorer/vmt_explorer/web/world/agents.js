/** Paints agents as sprites or dots, the rings around them, and a lesson's highlight. */

import { clamp, roundHalfEven } from "../algorithms.js";
import { themeColor } from "../canvas.js";
import { circles, drawDot, drawLine, drawSprite, setPen } from "./scene.js";
import { tileTokens } from "./tokens.js";

/** The agents that a lesson selects (one or two), and those that it highlights by id or by group.
 * `differing` lists the agents that differ from those of the run shown beside this one.
 * @typedef {{selection: string[], agents: string[], groups: string[],
 *   differing?: string[]}} Highlight */

const DIMMING_OPACITY = 0.67;

/** Paint the agents in view. The first of a stack ends up on top. @param {WorldScene} scene */
export function paintAgents(scene) {
  const { view, moment, size, drawsDots, encoding, rules } = scene;
  const tokens = [...scene.tokens.values()];
  for (const token of drawsDots ? tokens : tokens.reverse()) {
    const at = view.pixel(token);
    if (!view.isInView(at, size) || encoding.isTile(moment.frame, token.row)) continue;
    if (!drawsDots) {
      paintToken(scene, token, size * token.size);
      continue;
    }
    const { hollow, size: fraction } = encoding.sizeOf(moment.frame, token.row);
    const scale = moment.frame.groups?.scales[token.row] ?? 1;
    // A hub keeps its sprite if it is large enough, and so do a few agents on a sharp screen.
    if ((scale > 1 || !scene.isCrowd) && size * scale * devicePixelRatio >= rules.min_token) {
      paintToken(scene, token, size * scale * fraction);
      continue;
    }
    const width = clamp(Math.round(size * scale), 1, rules.max_dot) * fraction;
    const opacity = hollow ? rules.hollow_dot_opacity : 1;
    if (paintHeading(scene, token, width * 1.6, rules.dart, opacity)) continue;
    const style = encoding.styleOf(moment.frame, token.row);
    scene.dots.add(style.sprite ?? "");
    drawDot(scene, at, width, encoding.solidColor(style), opacity);
  }
}

/** Return the colour that marks a selected agent. Two who differ in colour keep their own.
 * @param {WorldScene} scene @param {string} id */
export function selectionColor({ selection, tokens, encoding, moment }, id) {
  if (selection.length !== 2) return "text";
  const own = selection.flatMap((each) => {
    const token = tokens.get(each);
    return token ? [encoding.solidColor(encoding.styleOf(moment.frame, token.row))] : [];
  });
  const keepsOwn = new Set(own).size === 2 && encoding.colorIndex === 0;
  return (keepsOwn ? own : ["first", "second"])[selection.indexOf(id)];
}

/** Paint each selected agent on top of the others, in a ring. @param {WorldScene} scene */
export function paintSelection(scene) {
  for (const id of scene.selection) {
    const token = scene.tokens.get(id);
    if (!token) continue;
    const radius = agentRadius(scene, id, token);
    paintToken(scene, token, 2 * (radius - scene.rules.selection_ring));
    setPen(scene, themeColor(selectionColor(scene, id)), 1, 2.5);
    scene.ctx.stroke(circles([scene.view.pixel(token)], radius - 1.25));
  }
}

/** Mark the agents that differ from those of a compared run.
 * @param {WorldScene} scene @param {Set<string>} ids */
export function paintDifferences(scene, ids) {
  const { ctx, view, size, rules, drawsDots, moment } = scene;
  setPen(scene, themeColor("warning"), 1, 2);
  for (const [id, token] of [...scene.tokens, ...tileTokens(scene, moment.frame)]) {
    if (!ids.has(id)) continue;
    if (drawsDots) ctx.fill(circles([view.pixel(token)], Math.min(size, rules.max_dot) / 2));
    else ctx.stroke(circles([view.pixel(token)], (size * token.size) / 2 + 3));
  }
}

/** Return an agent's radius in pixels, including its ring if it is selected.
 * @param {WorldScene} scene @param {string} id @param {Token} token */
export function agentRadius({ selection, size, rules }, id, token) {
  if (!selection.includes(id)) return (size * token.size) / 2;
  const width = roundHalfEven(Math.max(size * token.size, rules.min_selected_token));
  return Math.floor(width / 2) + rules.selection_ring;
}

/** Paint the agents that are not highlighted, then dim everything except highlighted tiles. Returns
 * a scene of only the highlighted agents, or null if nothing is highlighted.
 * @param {WorldScene} scene @param {ViewState} state */
export function dimUnhighlighted(scene, { highlight, matching }) {
  const [agents, groups] = [matching ?? new Set(highlight?.agents), highlight?.groups ?? []];
  if (!matching && !agents.size && !groups.length) return null;
  const { ctx, view, moment } = scene;
  const isHighlighted = (/** @type {[string, Token]} */ [id, { row }]) =>
    agents.has(id) || groups.includes(moment.page.sorts[moment.frame.agents.sort[row]].title);
  const others = [...scene.tokens].filter((each) => !isHighlighted(each));
  paintAgents({ ...scene, tokens: new Map(others) });
  ctx.beginPath();
  ctx.rect(0, 0, view.box.width, view.box.height);
  for (const [, tile] of tileTokens(scene, moment.frame).filter(isHighlighted)) {
    const { x, y } = view.pixel(tile);
    ctx.rect(x - view.scale / 2, y - view.scale / 2, view.scale, view.scale);
  }
  setPen(scene, themeColor("panel"), DIMMING_OPACITY);
  ctx.fill("evenodd");
  return { ...scene, tokens: new Map([...scene.tokens].filter(isHighlighted)) };
}

/** @param {WorldScene} scene @param {Token} token @param {number} width */
function paintToken(scene, token, width) {
  const { view, moment, rules, encoding, sprites } = scene;
  const { hollow } = encoding.sizeOf(moment.frame, token.row);
  const look = encoding.spriteFor(encoding.styleOf(moment.frame, token.row), hollow);
  if (!look) return;
  const { has_darts } = encoding.looks;
  const hasHeading = paintHeading(scene, token, width, has_darts ? rules.dart : rules.beak);
  if (hasHeading && has_darts) return;
  const ring = hollow || width < rules.min_ringed_token ? [] : holdingsRing(scene, token.row);
  // Smaller agents share the image of the usual size, so that few images are cached.
  const size = Math.round(Math.max(scene.size, width));
  drawSprite(scene, sprites.sprite(look, size, ring), view.pixel(token), 1, width / size);
}

/** Paint a pointer in the direction that an agent faces. Returns false if it has no heading.
 * @param {WorldScene} scene @param {Token} token @param {number} width
 * @param {number[][]} outline */
function paintHeading(scene, token, width, outline, opacity = 1) {
  const { view, world, encoding, moment } = scene;
  const heading = moment.frame.looks.heading?.[token.row] ?? null;
  if (heading === null) return false;
  const { x, y } = view.pixel(token);
  const angle = ((world.y_up ? -heading : heading) * Math.PI) / 180;
  const [cos, sin] = [Math.cos(angle) * width, Math.sin(angle) * width];
  const corners = outline.map(([a, b]) => ({ x: x + a * cos - b * sin, y: y + a * sin + b * cos }));
  setPen(scene, encoding.solidColor(encoding.styleOf(moment.frame, token.row)), opacity);
  if (encoding.sizeOf(moment.frame, token.row).hollow) {
    drawLine(scene, [...corners, corners[0]]);
  } else {
    scene.ctx.beginPath();
    for (const corner of corners) scene.ctx.lineTo(corner.x, corner.y);
    scene.ctx.fill();
  }
  return true;
}

/** Return the coloured segments of the ring that shows an agent's mix of goods.
 * @param {WorldScene} scene @param {number} row */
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
    return { color, end: roundHalfEven((cumulative / total || 0) * ring_parts) / ring_parts };
  });
}
