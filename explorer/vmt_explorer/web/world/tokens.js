/** Where each agent is drawn: fanned out where several share a cell, and gliding between steps. */

/** @import { Frame, World } from "../types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Point } from "./camera.js" */
import { nearest, spotOf } from "./camera.js";

/**
 * `size` is a share of the usual size. In a cell too full to fan out, all tokens lie on each
 * other, and the last has the `count`.
 * @typedef {Point & {row: number, size: number, count: number}} Token
 */

const FANNED_SIZES = [1, 0.68, 0.6, 0.56];

/** @type {WeakMap<Frame, Map<string, Token>>} */
const resting = new WeakMap();

/** The tokens of a moment, by the ids of their agents.
 * @param {World} world @param {Moment} moment */
export function tokensAt(world, { frame, before, progress }) {
  const after = tokensOf(world, frame);
  if (progress >= 1) return after;
  const earlier = tokensOf(world, before);
  /** @type {Map<string, Token>} */
  const gliding = new Map();
  for (const [id, to] of after) {
    const was = earlier.get(id) ?? { ...to, size: 0 };
    const from = nearest(world, to, was);
    const between = (/** @type {number} */ a, /** @type {number} */ b) => a + (b - a) * progress;
    const [x, y] = [between(from.x, to.x), between(from.y, to.y)];
    gliding.set(id, { ...to, x, y, size: between(was.size, to.size) });
  }
  return gliding;
}

/** @param {World} world @param {Frame} frame */
export function tokensOf(world, frame) {
  const tokens = resting.get(frame) ?? placed(world, frame);
  resting.set(frame, tokens);
  return tokens;
}

/** @param {World} world @param {Frame} frame */
function placed(world, { agents }) {
  /** @type {Map<string, Token[]>} */
  const cells = new Map();
  /** @type {Map<string, Token>} */
  const tokens = new Map();
  agents.id.forEach((id, row) => {
    const spot = spotOf(world, agents.x[row], agents.y[row]);
    if (!spot) return;
    const token = { ...spot, row, size: 1, count: 0 };
    const key = `${spot.x} ${spot.y}`;
    if (!cells.get(key)?.push(token)) cells.set(key, [token]);
    tokens.set(id, token);
  });
  for (const group of cells.values()) {
    if (group.length > (world.continuous ? 1 : FANNED_SIZES.length)) {
      group[group.length - 1].count = group.length;
    } else if (group.length > 1) fanOut(group);
  }
  return tokens;
}

/** @param {Token[]} group */
function fanOut(group) {
  const size = FANNED_SIZES[group.length - 1];
  group.forEach((token, rank) => {
    const angle = 2 * Math.PI * (rank / group.length + 0.625);
    token.x += Math.cos(angle) * (0.9 - size) * 0.95;
    token.y += Math.sin(angle) * (0.9 - size) * 0.95;
    token.size = size;
  });
}
