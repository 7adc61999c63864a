/** A lesson's notes in a picture: each a numbered disc, with an arrow to what it is about. */

/** @import { Point } from "../world/camera.js" */
import { distance } from "../world/camera.js";
import { pathOf, shape } from "./svg.js";

/** @typedef {{left: number, top: number, width: number, height: number}} Room */

const RADIUS = 10;
const LEADER = 15;
const BARB = 6;
/** Upwards first. */
const TURNS = [-1, -3, -2, 1, 3, 2, 0, 4].map((eighths) => (eighths * Math.PI) / 4);

/** Each disc goes where it hides the least. An arrow stops `gap` short of its point.
 * @param {{number: number, at: Point, gap: number}[]} notes
 * @param {Room} room @param {Point[]} busy What is better not hidden.
 * @param {Point[]} words Along any text, which matters more. */
export function markers(notes, room, busy, words = []) {
  const taken = [...words, ...notes.map(({ at }) => at)];
  return notes.map(({ number, at, gap }) => {
    const from = (/** @type {number} */ turn, /** @type {number} */ length) => ({
      x: at.x + Math.cos(turn) * length,
      y: at.y + Math.sin(turn) * length,
    });
    const reach = gap + LEADER + RADIUS;
    const worth = TURNS.map((turn) => freedom(from(turn, reach), room, busy, taken));
    const turn = TURNS[worth.indexOf(Math.max(...worth))];
    const [disc, tip] = [from(turn, reach), from(turn, gap)];
    const [left, right] = [-0.5, 0.5].map((off) => ({
      x: tip.x + Math.cos(turn + off) * BARB,
      y: tip.y + Math.sin(turn + off) * BARB,
    }));
    taken.push(disc);
    return shape(
      "g",
      { class: "marker" },
      shape("path", { d: pathOf([disc, tip]) + pathOf([left, tip, right]) }),
      shape("circle", { cx: disc.x, cy: disc.y, r: RADIUS }),
      shape("text", disc, `${number}`),
    );
  });
}

/** @param {Point} at @param {Room} room @param {Point[]} busy
 * @param {Point[]} taken */
function freedom(at, { left, top, width, height }, busy, taken) {
  const clearance = (/** @type {Point[]} */ all) =>
    all.reduce((least, each) => Math.min(least, distance(at, each)), 2.3 * RADIUS);
  const inside = Math.min(
    at.x - left,
    at.y - top,
    left + width - at.x,
    top + height - at.y,
    RADIUS,
  );
  return clearance(busy) + 4 * clearance(taken) + 8 * inside;
}
