/** Where each agent is drawn: fanned out where several share a cell, and gliding between steps. */

/** @import { Frame } from "../types.js" */
/** @import { Rules, World } from "./types.js" */
/** @import { Moment } from "../data/pages.js" */
/** @import { Point } from "./camera.js" */
/** @import { Encoding } from "./looks.js" */
import { nearest, spotOf } from "./camera.js";

/**
 * `size` is a share of the usual size. `heap` counts the tokens that lie on each other, in a cell
 * too full to fan out.
 * @typedef {Point & {row: number, size: number, heap: number}} Token
 */

/**
 * `size` is the usual width of an agent, and `cell` that of a unit of the world, in pixels.
 * @typedef {{world: World, rules: Rules, encoding: Encoding, size: number, cell: number}} Sizes
 */

/** @type {WeakMap<Frame, {key: string, tokens: Map<string, Token>}>} */
const resting = new WeakMap();

/** How much of its way a gliding agent has covered, at this share of a step.
 * @param {Rules} rules @param {number} progress */
export function eased({ easing }, progress) {
  return easing.reduce((sum, weight, power) => sum + weight * progress ** power, 0);
}

/** The tokens of a moment, by the ids of their agents. On a torus, one may start beyond the edge.
 * @param {Sizes} sizes @param {Pick<Moment, "frame" | "before" | "progress">} moment */
export function tokensAt(sizes, { frame, before, progress }) {
  const after = tokensOf(sizes, frame);
  if (progress >= 1) return after;
  const [earlier, share] = [tokensOf(sizes, before), eased(sizes.rules, progress)];
  const between = (/** @type {number} */ a, /** @type {number} */ b) => a + (b - a) * share;
  /** @type {Map<string, Token>} */
  const gliding = new Map();
  for (const [id, to] of after) {
    const was = earlier.get(id) ?? to;
    const from = nearest(sizes.world, to, was);
    const [x, y] = [between(from.x, to.x), between(from.y, to.y)];
    gliding.set(id, { ...to, x, y, size: between(was.size, to.size) });
  }
  return gliding;
}

/** @param {Sizes} sizes @param {Frame} frame */
export function tokensOf(sizes, frame) {
  const [known, key] = [
    resting.get(frame),
    `${sizes.size} ${sizes.cell} ${sizes.encoding.sizeRank}`,
  ];
  if (known?.key === key) return known.tokens;
  const tokens = placed(sizes, frame);
  resting.set(frame, { key, tokens });
  return tokens;
}

/** @param {Sizes} sizes @param {Frame} frame */
function placed(sizes, frame) {
  const [{ agents }, { encoding }] = [frame, sizes];
  /** @type {Map<string, Token[]>} */
  const cells = new Map();
  /** @type {Map<string, Token>} */
  const tokens = new Map();
  agents.id.forEach((id, row) => {
    const spot = spotOf(sizes.world, agents.x[row], agents.y[row]);
    if (!spot || encoding.isGround(frame, row)) return;
    const token = { ...spot, row, size: 1, heap: 1 };
    const key = `${spot.x} ${spot.y}`;
    if (!cells.get(key)?.push(token)) cells.set(key, [token]);
    tokens.set(id, token);
  });
  for (const group of cells.values()) if (group.length > 1) fanOut(sizes, group);
  for (const token of tokens.values()) token.size *= encoding.build(frame, token.row).size;
  return tokens;
}

/** The agents that are ground, as tokens as large as their cells.
 * @param {Sizes} sizes @param {Frame} frame @returns {[string, Token][]} */
export function tilesOf(
  { world, encoding, size, cell },
  frame,
  rows = [...frame.agents.id.keys()],
) {
  const { id, x, y } = frame.agents;
  return rows.flatMap((row) => {
    const spot = row >= 0 && encoding.isGround(frame, row) && spotOf(world, x[row], y[row]);
    return spot ? [[id[row], { ...spot, row, size: Math.min(cell / size, 1), heap: 1 }]] : [];
  });
}

/** @param {Sizes} sizes @param {Token[]} group */
function fanOut({ world, rules: { fan }, size, cell }, group) {
  const room = world.continuous ? size : Math.max(cell, size);
  const width = Math.min(room * (fan.sizes[group.length - 1] ?? 0), size);
  const ring = fan.rings.at(group.length - 1);
  group.forEach((token, rank) => {
    if (width < (ring ? fan.least_in_ring : fan.least_in_spiral)) {
      token.heap = group.length;
    } else {
      const [across, down] = (ring ?? fan.spiral)[rank];
      token.x += (across * width) / cell;
      token.y += (down * width) / cell;
      token.size = width / size;
    }
  });
}
