/** Which agent a click or a tap means. */

/** @import { Point } from "./camera.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Token } from "./tokens.js" */
import { distance } from "./camera.js";
import { tilesOf } from "./tokens.js";

/** @typedef {{id: string, row: number, gap: number}} Candidate */

const REACH_PIXELS = 14;
const TIED_PIXELS = 2;

/** @param {Scene} scene @param {Point} at */
export function agentAt(scene, at) {
  return pileAt(scene, at, REACH_PIXELS).aimedAt[0] ?? null;
}

/** A tap gives the nearest agent. One in the same place again gives the next in that cell. */
export function tapping() {
  /** @type {Point | null} */
  let previous = null;
  /** @param {Scene} scene @param {Point} at @param {number} slack */
  return (scene, at, slack) => {
    const { pile, aimedAt } = pileAt(scene, at, Math.max(REACH_PIXELS, 2 * slack));
    const again = previous !== null && distance(previous, at) <= slack;
    previous = at;
    const selected = scene.agent ?? "";
    if (!(again ? pile : aimedAt).includes(selected)) return aimedAt[0] ?? null;
    return pile[(pile.indexOf(selected) + 1) % pile.length];
  };
}

/** `aimedAt` are the nearest. `pile` is they and all in their cell, in an order that never changes.
 * @param {Scene} scene @param {Point} at @param {number} reach */
function pileAt(scene, at, reach) {
  const {
    view,
    size,
    encoding,
    moment: { frame },
  } = scene;
  const walkers = [...scene.tokens].filter(([, { row }]) => !encoding.isGround(frame, row));
  const near = within(scene, walkers, at, Math.max(size * 0.6, reach));
  const tile = within(scene, tilesOf(scene, frame), at, view.scale * 0.71).slice(0, 1);
  const nearest = near.filter(({ gap }) => gap < near[0].gap + TIED_PIXELS);
  const cellOf = (/** @type {number} */ row) => `${frame.agents.x[row]} ${frame.agents.y[row]}`;
  const cells = new Set(nearest.map(({ row }) => cellOf(row)));
  const mates = walkers.filter(([, { row }]) => cells.has(cellOf(row)));
  return {
    aimedAt: (nearest.length ? nearest : tile).map(({ id }) => id),
    pile: [...mates.map(([id]) => id), ...tile.map(({ id }) => id)],
  };
}

/** Nearest first.
 * @param {Scene} scene @param {[string, Token][]} tokens @param {Point} at @param {number} reach
 * @returns {Candidate[]} */
function within({ view }, tokens, at, reach) {
  return tokens
    .map(([id, token]) => ({ id, row: token.row, gap: distance(view.pixel(token), at) }))
    .filter(({ gap }) => gap <= reach)
    .sort((a, b) => a.gap - b.gap);
}
