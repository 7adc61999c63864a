/** Places labels among moving agents, so that each label keeps one offset for a whole step.
 *
 * All boxes move in straight lines over the same time. So two boxes never overlap if one is clear
 * of the rectangle that the other sweeps out relative to it. */

/** @import { WorldRules } from "./types.js" */
/** @import { Point } from "./camera.js" */
import { clamp } from "../canvas.js";

/** A moving bounding box: its centre at the start and the end of a step, and half its size.
 * @typedef {{from: Point, to: Point, half: Point}} MovingBox */

/** A request to place a label near `agent`, preferably in the direction `angle`. If `point` (an
 * offset from the agent) is given, the label belongs there. An `important` label may be placed
 * further away.
 * @typedef {{agent: MovingBox, half: Point, angle: number, point?: Point,
 *   important?: boolean}} LabelRequest */

/** @typedef {{offset: Point, leader: boolean}} LabelPosition */

const GAP_PIXELS = 2;
const AXES = /** @type {const} */ (["x", "y"]);

/** @param {Point} a @param {Point} b */
export const addPoints = (a, b) => ({ x: a.x + b.x, y: a.y + b.y });

export class LabelPlacer {
  /** @type {MovingBox[]} */
  labels = [];
  #agents;
  #panel;
  #rules;

  /** @param {MovingBox[]} agents @param {Point} panel The canvas size.
   * @param {WorldRules["labels"]} rules */
  constructor(agents, panel, rules) {
    this.#agents = agents;
    this.#panel = panel;
    this.#rules = rules;
  }

  /** Reserve the nearest free position for a label. Returns null if there is none.
   * @param {LabelRequest} request @returns {LabelPosition | null} */
  placeBeside(request) {
    const offsets = this.#candidateOffsets(request);
    const free = this.#freeOffsets(request, offsets);
    if (free[0] === offsets[0]) return this.#reserve(request, free[0], false);
    const uncrossed = free.find((offset) => !this.#leaderCrossesAnAgent(request, offset));
    return this.#reserve(request, uncrossed ?? (request.important ? free[0] : undefined), true);
  }

  /** Reserve a position at the canvas's edge, for a label that does not fit among the agents.
   * @param {LabelRequest} request */
  placeAtEdge(request) {
    const [{ to }, { half }] = [request.agent, request];
    const offsets = AXES.flatMap((axis) =>
      [half[axis] + 2 * GAP_PIXELS, this.#panel[axis] - half[axis] - 2 * GAP_PIXELS].map(
        (edge) => ({
          x: 0,
          y: 0,
          [axis]: edge - to[axis],
        }),
      ),
    ).sort((a, b) => Math.hypot(a.x, a.y) - Math.hypot(b.x, b.y));
    return this.#reserve(request, this.#freeOffsets(request, offsets)[0], true);
  }

  /** Reserve the position directly on top of the stack of agents that the label counts.
   * @param {LabelRequest} request */
  placeOnStack(request) {
    const { x, y } = request.agent.to;
    const others = this.#agents.filter(({ to }) => to.x !== x || to.y !== y);
    return this.#reserve(request, this.#freeOffsets(request, [{ x: 0, y: 0 }], others)[0], false);
  }

  /** @param {LabelRequest} request @param {Point | undefined} offset @param {boolean} leader */
  #reserve({ agent, half }, offset, leader) {
    if (!offset) return null;
    this.labels.push({
      from: addPoints(agent.from, offset),
      to: addPoints(agent.to, offset),
      half,
    });
    return { offset, leader };
  }

  /** Return the candidate offsets of a label's centre from its agent, best first.
   * @param {LabelRequest} request */
  #candidateOffsets({ agent, half, angle, point, important }) {
    const { stand_offs, near_stand_offs, turns } = this.#rules;
    const offsets = stand_offs.slice(0, important ? undefined : near_stand_offs).flatMap((off) => {
      const reach = (point ? 0 : agent.half.x) + GAP_PIXELS + 1 + off;
      return turns.map((turn) => {
        const [x, y] = [Math.cos(angle + turn), Math.sin(angle + turn)];
        const length = 1 / Math.max(Math.abs(x) / (half.x + reach), Math.abs(y) / (half.y + reach));
        return { x: x * length, y: y * length };
      });
    });
    return point ? [point, ...offsets.map((offset) => addPoints(offset, point))] : offsets;
  }

  /** Return the offsets that keep the label on the canvas and clear of every other box.
   * @param {LabelRequest} request @param {Point[]} offsets */
  #freeOffsets({ agent, half }, offsets, agents = this.#agents) {
    const overlaps = (/** @type {MovingBox} */ box, /** @type {Point} */ offset, tolerance = 0) =>
      AXES.every((axis) => {
        const [from, to] = [box.from[axis] - agent.from[axis], box.to[axis] - agent.to[axis]];
        const reach = box.half[axis] + half[axis] + GAP_PIXELS + tolerance;
        return Math.abs(offset[axis] - (from + to) / 2) < reach + Math.abs(to - from) / 2;
      });
    const inside = (/** @type {Point} */ offset) =>
      AXES.every((axis) =>
        [clamp(agent.from[axis], 0, this.#panel[axis]), agent.to[axis]]
          .map((at) => at + offset[axis])
          .every((at) => at >= half[axis] && at <= this.#panel[axis] - half[axis]),
      );
    const furthest = Math.max(...offsets.map(({ x, y }) => Math.hypot(x, y)));
    const near = [...agents, ...this.labels].filter((box) =>
      overlaps(box, { x: 0, y: 0 }, furthest),
    );
    return offsets.filter((offset) => inside(offset) && !near.some((box) => overlaps(box, offset)));
  }

  /** Return whether a label's leader line would cross another agent, and so seem to point at it.
   * @param {LabelRequest} request @param {Point} offset */
  #leaderCrossesAnAgent({ agent, point = { x: 0, y: 0 } }, offset) {
    const [start, direction] = [
      addPoints(agent.to, point),
      { x: offset.x - point.x, y: offset.y - point.y },
    ];
    const length = Math.hypot(direction.x, direction.y);
    return this.#agents.some(({ to, half }) => {
      const [x, y] = [to.x - start.x, to.y - start.y];
      const [along, aside] = [
        (x * direction.x + y * direction.y) / length,
        (x * direction.y - y * direction.x) / length,
      ];
      return along > half.x / 2 && along < length && Math.abs(aside) < half.x * 0.8;
    });
  }
}
