/** A lesson's callouts: numbered discs, each with an arrow to the point that it describes. */

import { distance } from "../world/camera.js";
import { pathData, svgElement } from "./svg.js";

/** @typedef {{left: number, top: number, width: number, height: number}} Bounds */

const DISC_RADIUS = 10;
const ARROW_LENGTH = 15;
const ARROWHEAD_LENGTH = 6;
/** The directions in which a callout may sit, in radians, with the upward ones first. */
const CANDIDATE_ANGLES = [-1, -3, -2, 1, 3, 2, 0, 4].map((eighths) => (eighths * Math.PI) / 4);

/** Draw each callout where it hides the least. Its arrow stops `gap` pixels short of its point.
 * @param {{number: number, at: Point, gap: number}[]} callouts
 * @param {Bounds} bounds @param {Point[]} obstacles Points that should stay visible.
 * @param {Point[]} textPoints Points along text, which is more important to keep visible. */
export function layOutCallouts(callouts, bounds, obstacles, textPoints = []) {
  const taken = [...textPoints, ...callouts.map(({ at }) => at)];
  return callouts.map(({ number, at, gap }) => {
    const from = (/** @type {number} */ angle, /** @type {number} */ length) => ({
      x: at.x + Math.cos(angle) * length,
      y: at.y + Math.sin(angle) * length,
    });
    const reach = gap + ARROW_LENGTH + DISC_RADIUS;
    const scores = CANDIDATE_ANGLES.map((angle) =>
      scorePosition(from(angle, reach), bounds, obstacles, taken),
    );
    const angle = CANDIDATE_ANGLES[scores.indexOf(Math.max(...scores))];
    const [disc, tip] = [from(angle, reach), from(angle, gap)];
    const [left, right] = [-0.5, 0.5].map((off) => ({
      x: tip.x + Math.cos(angle + off) * ARROWHEAD_LENGTH,
      y: tip.y + Math.sin(angle + off) * ARROWHEAD_LENGTH,
    }));
    taken.push(disc);
    return svgElement(
      "g",
      { class: "callout" },
      svgElement("path", { d: pathData([disc, tip]) + pathData([left, tip, right]) }),
      svgElement("circle", { cx: disc.x, cy: disc.y, r: DISC_RADIUS }),
      svgElement("text", disc, `${number}`),
    );
  });
}

/** Score a callout's position: higher is further from obstacles and from the edges.
 * @param {Point} at @param {Bounds} bounds @param {Point[]} obstacles
 * @param {Point[]} taken */
function scorePosition(at, { left, top, width, height }, obstacles, taken) {
  const clearance = (/** @type {Point[]} */ all) =>
    all.reduce((smallest, each) => Math.min(smallest, distance(at, each)), 2.3 * DISC_RADIUS);
  const margins = [at.x - left, at.y - top, left + width - at.x, top + height - at.y];
  const inside = Math.min(...margins, DISC_RADIUS);
  return clearance(obstacles) + 4 * clearance(taken) + 8 * inside;
}
