/** Hit testing: finds the agent under a click or a tap. */

/** @import { Point } from "./camera.js" */
/** @import { WorldScene } from "./scene.js" */
/** @import { Token } from "./tokens.js" */
import { distance } from "./camera.js";
import { tileTokens } from "./tokens.js";

/** @typedef {{id: string, row: number, gap: number}} Candidate */

const PICK_RADIUS_PIXELS = 14;
const TIE_PIXELS = 2;

/** @param {WorldScene} scene @param {Point} at */
export function agentAt(scene, at) {
  return findAgentsAt(scene, at, PICK_RADIUS_PIXELS).closest[0] ?? null;
}

/** Return a function that picks the agent nearest to a tap. Repeated taps cycle through its
 * cell. */
export function createTapPicker() {
  /** @type {Point | null} */
  let previous = null;
  /** @param {WorldScene} scene @param {Point} at @param {number} tolerance */
  return (scene, at, tolerance) => {
    const { pile, closest } = findAgentsAt(scene, at, Math.max(PICK_RADIUS_PIXELS, 2 * tolerance));
    const again = previous !== null && distance(previous, at) <= tolerance;
    previous = at;
    const selected = scene.agent ?? "";
    if (!(again ? pile : closest).includes(selected)) return closest[0] ?? null;
    return pile[(pile.indexOf(selected) + 1) % pile.length];
  };
}

/** Return the ids of the agents `closest` to a pixel, and of the whole `pile` of agents in their
 * cell, in a stable order.
 * @param {WorldScene} scene @param {Point} at @param {number} reach */
function findAgentsAt(scene, at, reach) {
  const {
    view,
    size,
    encoding,
    moment: { frame },
  } = scene;
  const spriteTokens = [...scene.tokens].filter(([, { row }]) => !encoding.isTile(frame, row));
  const near = agentsWithin(scene, spriteTokens, at, Math.max(size * 0.6, reach));
  const tile = agentsWithin(scene, tileTokens(scene, frame), at, view.scale * 0.71).slice(0, 1);
  const nearest = near.filter(({ gap }) => gap < near[0].gap + TIE_PIXELS);
  const cellOf = (/** @type {number} */ row) => `${frame.agents.x[row]} ${frame.agents.y[row]}`;
  const cells = new Set(nearest.map(({ row }) => cellOf(row)));
  const sameCell = spriteTokens.filter(([, { row }]) => cells.has(cellOf(row)));
  return {
    closest: (nearest.length ? nearest : tile).map(({ id }) => id),
    pile: [...sameCell.map(([id]) => id), ...tile.map(({ id }) => id)],
  };
}

/** Return the agents within `reach` pixels of a point, nearest first.
 * @param {WorldScene} scene @param {[string, Token][]} tokens @param {Point} at
 * @param {number} reach
 * @returns {Candidate[]} */
function agentsWithin({ view }, tokens, at, reach) {
  return tokens
    .map(([id, token]) => ({ id, row: token.row, gap: distance(view.pixel(token), at) }))
    .filter(({ gap }) => gap <= reach)
    .sort((a, b) => a.gap - b.gap);
}
