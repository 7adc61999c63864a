/** Computes where agents are drawn: spread out within a shared cell, and interpolated between
 * steps. */

/** @import { Frame } from "../types.js" */
/** @import { World, WorldRules } from "./types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Point } from "./camera.js" */
/** @import { AgentEncoding } from "./looks.js" */
import { nearestCopy, worldPoint } from "./camera.js";

/** An agent's drawn position. `size` is relative to the usual size. `stackSize` counts the agents
 * drawn on top of each other, in a cell too full to spread them out.
 * @typedef {Point & {row: number, size: number, stackSize: number}} Token */

/** The inputs to layout. `size` is an agent's usual width and `cell` is one world unit, in pixels.
 * @typedef {{world: World, rules: WorldRules, encoding: AgentEncoding, size: number,
 *   cell: number}} LayoutInputs */

/** @type {WeakMap<Frame, {key: string, tokens: Map<string, Token>}>} */
const tokenCache = new WeakMap();

/** Return the fraction of its path that a moving agent has covered at `progress` through a step.
 * @param {WorldRules} rules @param {number} progress */
export function easedFraction({ easing }, progress) {
  return easing.reduce((sum, weight, power) => sum + weight * progress ** power, 0);
}

/** Return each agent's interpolated token, by id. On a torus, a token may start beyond an edge.
 * @param {LayoutInputs} inputs @param {Pick<Moment, "frame" | "before" | "progress">} moment */
export function interpolatedTokens(inputs, { frame, before, progress }) {
  const after = frameTokens(inputs, frame);
  if (progress >= 1) return after;
  const [earlier, fraction] = [frameTokens(inputs, before), easedFraction(inputs.rules, progress)];
  const interpolate = (/** @type {number} */ a, /** @type {number} */ b) => a + (b - a) * fraction;
  /** @type {Map<string, Token>} */
  const interpolated = new Map();
  for (const [id, to] of after) {
    const previous = earlier.get(id) ?? to;
    const from = nearestCopy(inputs.world, to, previous);
    const [x, y] = [interpolate(from.x, to.x), interpolate(from.y, to.y)];
    interpolated.set(id, { ...to, x, y, size: interpolate(previous.size, to.size) });
  }
  return interpolated;
}

/** @param {LayoutInputs} inputs @param {Frame} frame */
export function frameTokens(inputs, frame) {
  const [cachedEntry, key] = [
    tokenCache.get(frame),
    `${inputs.size} ${inputs.cell} ${inputs.encoding.sizeIndex}`,
  ];
  if (cachedEntry?.key === key) return cachedEntry.tokens;
  const tokens = layOutTokens(inputs, frame);
  tokenCache.set(frame, { key, tokens });
  return tokens;
}

/** @param {LayoutInputs} inputs @param {Frame} frame */
function layOutTokens(inputs, frame) {
  const [{ agents }, { encoding }] = [frame, inputs];
  /** @type {Map<string, Token[]>} */
  const cells = new Map();
  /** @type {Map<string, Token>} */
  const tokens = new Map();
  agents.id.forEach((id, row) => {
    const spot = worldPoint(inputs.world, agents.x[row], agents.y[row]);
    if (!spot || encoding.isTile(frame, row)) return;
    const token = { ...spot, row, size: 1, stackSize: 1 };
    const key = `${spot.x} ${spot.y}`;
    if (!cells.get(key)?.push(token)) cells.set(key, [token]);
    tokens.set(id, token);
  });
  for (const group of cells.values()) if (group.length > 1) spreadOutInCell(inputs, group);
  for (const token of tokens.values()) token.size *= encoding.sizeOf(frame, token.row).size;
  return tokens;
}

/** Return cell-sized tokens for the agents that are drawn as tiles of the ground.
 * @param {LayoutInputs} inputs @param {Frame} frame @returns {[string, Token][]} */
export function tileTokens(
  { world, encoding, size, cell },
  frame,
  rows = [...frame.agents.id.keys()],
) {
  const { id, x, y } = frame.agents;
  return rows.flatMap((row) => {
    const spot = row >= 0 && encoding.isTile(frame, row) && worldPoint(world, x[row], y[row]);
    return spot ? [[id[row], { ...spot, row, size: Math.min(cell / size, 1), stackSize: 1 }]] : [];
  });
}

/** @param {LayoutInputs} inputs @param {Token[]} group */
function spreadOutInCell({ world, rules: { fan }, size, cell }, group) {
  const room = world.continuous ? size : Math.max(cell, size);
  const width = Math.min(room * (fan.sizes[group.length - 1] ?? 0), size);
  const ring = fan.rings.at(group.length - 1);
  group.forEach((token, index) => {
    if (width < (ring ? fan.min_size_in_ring : fan.min_size_in_spiral)) {
      token.stackSize = group.length;
    } else {
      const [across, down] = (ring ?? fan.spiral)[index];
      token.x += (across * width) / cell;
      token.y += (down * width) / cell;
      token.size = width / size;
    }
  });
}
