/** Hit testing: finds the agent under a click or a tap. */

import { distance } from "./camera.js";
import { tileTokens } from "./tokens.js";

const PICK_RADIUS_PIXELS = 14;
const TIE_PIXELS = 2;

/** @param {WorldScene} scene @param {Point} at */
export function agentAt(scene, at) {
  return findAgentsAt(scene, at, PICK_RADIUS_PIXELS).closest[0] ?? null;
}

/** Return the agent that a tap selects. A tap that `isRepeated` selects the next one in the cell.
 * @param {WorldScene} scene @param {Point} at @param {number} tolerance
 * @param {boolean} isRepeated */
export function tappedAgent(scene, at, tolerance, isRepeated) {
  const { inCell, closest } = findAgentsAt(scene, at, Math.max(PICK_RADIUS_PIXELS, 2 * tolerance));
  const selected = scene.agent ?? "";
  if (!(isRepeated ? inCell : closest).includes(selected)) return closest[0] ?? null;
  return inCell[(inCell.indexOf(selected) + 1) % inCell.length];
}

/** Return the ids of the agents `closest` to a pixel, and of all those in their cell.
 * @param {WorldScene} scene @param {Point} at @param {number} reach */
function findAgentsAt(scene, at, reach) {
  const { view, size, encoding } = scene;
  const { frame } = scene.moment;
  /** @param {[string, Token][]} tokens @param {number} radius */
  const nearestFirst = (tokens, radius) =>
    tokens
      .map(([id, token]) => ({ id, row: token.row, gap: distance(view.pixel(token), at) }))
      .filter(
        ({ gap, row }) => gap <= Math.max(radius, (size * (frame.groups?.scales[row] ?? 0)) / 2),
      )
      .sort((a, b) => a.gap - b.gap);
  const walkers = [...scene.tokens].filter(([, { row }]) => !encoding.isTile(frame, row));
  const near = nearestFirst(walkers, Math.max(size * 0.6, reach));
  const tile = nearestFirst(tileTokens(scene, frame), view.scale * 0.71).slice(0, 1);
  const nearest = near.filter(({ gap }) => gap < near[0].gap + TIE_PIXELS);
  const cellOf = (/** @type {number} */ row) => `${frame.agents.x[row]} ${frame.agents.y[row]}`;
  const cells = new Set(nearest.map(({ row }) => cellOf(row)));
  const sameCell = walkers.filter(([, { row }]) => cells.has(cellOf(row)));
  return {
    closest: (nearest.length ? nearest : tile).map(({ id }) => id),
    inCell: [...sameCell.map(([id]) => id), ...tile.map(({ id }) => id)],
  };
}
