/** Places labels among moving agents, pixel for pixel as `vmt_view`'s label placer does.
 *
 * Each label keeps one offset for a whole step. All boxes move in straight lines over the same
 * time, so two never overlap if one is clear of the rectangle that the other sweeps out relative
 * to it. */

import { clamp, roundHalfEven } from "../algorithms.js";
import { distance } from "./camera.js";

/** A moving bounding box: its centre at the start and the end of a step, and half its size.
 * @typedef {{from: Point, to: Point, half: Point}} MovingBox */

/** A request to place a label near `agent`, preferably in the direction `angle`. If `point` (an
 * offset from the agent) is given, the label belongs there. An `important` label may be placed
 * further away.
 * @typedef {{agent: MovingBox, half: Point, angle: number, point?: Point,
 *   important?: boolean}} LabelRequest */

/** @typedef {{offset: Point, leader: boolean}} LabelPosition */
/** @typedef {{low: Point, high: Point}} Rectangle Its top left and bottom right corners. */

const GAP_PIXELS = 2;
const ORIGIN = { x: 0, y: 0 };
const AXES = /** @type {const} */ (["x", "y"]);

/** @param {Point} a @param {Point} b */
export const addPoints = (a, b) => ({ x: a.x + b.x, y: a.y + b.y });

/** @param {Point} point */
const roundPoint = ({ x, y }) => ({ x: roundHalfEven(x), y: roundHalfEven(y) });

export class LabelPlacer {
  /** The boxes that later labels must avoid, apart from the agents. @type {MovingBox[]} */
  reserved = [];

  /** @param {MovingBox[]} agents @param {Rectangle} bounds The area that labels must stay in.
   * @param {RunOutline["rules"]["labels"]} rules */
  constructor(agents, bounds, rules) {
    this.agents = agents;
    this.bounds = bounds;
    this.rules = rules;
  }

  /** Keep later labels out of a box that moves with an agent.
   * @param {MovingBox} agent @param {Point} offset @param {Point} half */
  reserve({ from, to }, offset, half) {
    this.reserved.push({ from: addPoints(from, offset), to: addPoints(to, offset), half });
  }

  /** Reserve a label's preferred position, if it is free. @param {LabelRequest} request */
  placeAtFirstChoice(request) {
    const best = request.point ? roundPoint(request.point) : this.#candidateOffsets(request)[0];
    return this.#place(request, this.#freeOffsets(request, [best])[0], false);
  }

  /** Reserve the nearest free position for a label, if there is one.
   * @param {LabelRequest} request */
  placeNearby(request) {
    const first = this.placeAtFirstChoice(request);
    if (first) return first;
    const free = this.#freeOffsets(request, this.#candidateOffsets(request));
    const uncrossed = free.find((offset) => !this.#leaderCrossesAgent(request, offset));
    return this.#place(request, uncrossed ?? (request.important ? free[0] : undefined), true);
  }

  /** Reserve a position outside the ground, for a label that has no room among the agents.
   * @param {LabelRequest} request @param {Rectangle} ground */
  placeInMargin(request, { low, high }) {
    const { agent, half } = request;
    const sides = (/** @type {"x" | "y"} */ axis) =>
      [low[axis] - half[axis] - 10, high[axis] + half[axis] + 10].map((at) => at - agent.to[axis]);
    const offsets = [0, 2.6, -2.6].flatMap((shift) => [
      ...sides("x").map((x) => roundPoint({ x, y: shift * half.y })),
      ...sides("y").map((y) => roundPoint({ x: shift * half.x, y })),
    ]);
    offsets.sort((a, b) => Math.hypot(a.x, a.y) - Math.hypot(b.x, b.y));
    return this.#place(request, this.#freeOffsets(request, offsets)[0], true);
  }

  /** Reserve the position on top of the stack that a label counts. @param {LabelRequest} request */
  placeOnStack(request) {
    const { x, y } = request.agent.to;
    const others = this.agents.filter(({ to }) => to.x !== x || to.y !== y);
    return this.#place(request, this.#freeOffsets(request, [ORIGIN], others)[0], false);
  }

  /** @param {LabelRequest} request @param {Point | undefined} offset @param {boolean} leader
   * @returns {LabelPosition | null} */
  #place({ agent, half }, offset, leader) {
    if (!offset) return null;
    this.reserve(agent, offset, half);
    return { offset, leader };
  }

  /** Return the offsets from its agent at which a label's centre may go, best first.
   * @param {LabelRequest} request */
  #candidateOffsets({ agent, half, angle, point, important }) {
    const { stand_offs, near_stand_offs, turns } = this.rules;
    return stand_offs.slice(0, important ? undefined : near_stand_offs).flatMap((standOff) => {
      const reach = (point ? 0 : Math.ceil(agent.half.x)) + GAP_PIXELS + 1 + standOff;
      return turns.map((turn) => {
        const [x, y] = [Math.cos(angle + turn), Math.sin(angle + turn)];
        const length = 1 / Math.max(Math.abs(x) / (half.x + reach), Math.abs(y) / (half.y + reach));
        return roundPoint(addPoints(roundPoint({ x: x * length, y: y * length }), point ?? ORIGIN));
      });
    });
  }

  /** Return the offsets that keep a label within the bounds, and clear of every other box.
   * @param {LabelRequest} request @param {Point[]} offsets */
  #freeOffsets({ agent, half }, offsets, agents = this.agents) {
    const { low, high } = this.bounds;
    const padding = { x: half.x + GAP_PIXELS, y: half.y + GAP_PIXELS };
    const searched = rectangleAround(offsets, padding);
    const nearby = [...agents, ...this.reserved]
      .map((box) => sweptRectangle(box, agent))
      .filter((swept) => overlap(swept, searched));
    return offsets.filter((offset) => {
      const label = rectangleAround([offset], padding);
      // An agent that starts outside the bounds counts from where it enters.
      const isInside = AXES.every((axis) =>
        [clamp(agent.from[axis], low[axis], high[axis]), agent.to[axis]]
          .map(Math.trunc)
          .every((at) => at + label.low[axis] >= low[axis] && at + label.high[axis] <= high[axis]),
      );
      return isInside && !nearby.some((swept) => overlap(swept, label));
    });
  }

  /** Return whether a label's leader line would cross another agent, and so seem to point at it.
   * @param {LabelRequest} request @param {Point} offset */
  #leaderCrossesAgent({ agent, point = ORIGIN }, offset) {
    const [start, end] = [point, offset].map((each) => addPoints(agent.to, each));
    const reach = distance(start, end) + 2;
    return this.agents.some(({ to, half }) => {
      if (distance(start, to) > reach + half.x) return false;
      const core = sweptRectangle({ from: to, to, half: { x: half.x * 0.7, y: half.y * 0.7 } });
      const holdsStart = AXES.every((a) => start[a] >= core.low[a] && start[a] < core.high[a]);
      return !holdsStart && crossesRectangle(start, end, core);
    });
  }
}

/** Return the whole pixels that a box passes over, as seen from the box `observer` if given.
 * @param {MovingBox} box @param {{from: Point, to: Point}} observer @returns {Rectangle} */
function sweptRectangle({ from, to, half }, observer = { from: ORIGIN, to: ORIGIN }) {
  const [x, y] = AXES.map((axis) => {
    const [start, end] = [from[axis] - observer.from[axis], to[axis] - observer.to[axis]];
    const low = Math.floor(Math.min(start, end) - half[axis]);
    return { low, high: low + Math.floor(Math.abs(end - start) + 2 * half[axis] + 1) };
  });
  return { low: { x: x.low, y: y.low }, high: { x: x.high, y: y.high } };
}

/** Return the whole pixels around `points`, with `padding` on each side.
 * @param {Point[]} points @param {Point} padding @returns {Rectangle} */
export function rectangleAround(points, padding) {
  const [xs, ys] = AXES.map((axis) => points.map((point) => Math.trunc(point[axis])));
  return {
    low: { x: Math.min(...xs) - Math.floor(padding.x), y: Math.min(...ys) - Math.floor(padding.y) },
    high: { x: Math.max(...xs) + Math.ceil(padding.x), y: Math.max(...ys) + Math.ceil(padding.y) },
  };
}

/** @param {Rectangle} a @param {Rectangle} b */
export function overlap(a, b) {
  return a.low.x < b.high.x && a.high.x > b.low.x && a.low.y < b.high.y && a.high.y > b.low.y;
}

/** Return whether the line between two pixels touches a rectangle (Cohen-Sutherland).
 * @param {Point} start @param {Point} end @param {Rectangle} rectangle */
function crossesRectangle(start, end, { low, high }) {
  const [at, to] = [start, end].map(({ x, y }) => ({ x: Math.trunc(x), y: Math.trunc(y) }));
  for (;;) {
    const axis = AXES.findLast((a) => at[a] < low[a] || at[a] >= high[a]);
    if (!axis) return true;
    if (AXES.some((a) => Math.max(at[a], to[a]) < low[a] || Math.min(at[a], to[a]) >= high[a]))
      return false;
    // Slide the start along the line to the edge that it lies beyond.
    const edge = clamp(at[axis], low[axis], high[axis] - 1);
    const other = axis === "x" ? "y" : "x";
    at[other] += Math.trunc(((to[other] - at[other]) * (edge - at[axis])) / (to[axis] - at[axis]));
    at[axis] = edge;
  }
}
