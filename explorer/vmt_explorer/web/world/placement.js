/** Finding room for labels among moving agents, so that each keeps one place for a whole step.
 *
 * All boxes glide straight and at one pace. So if a label is clear of the rectangle that another
 * box sweeps out, as seen from the label's own agent, the two never meet.
 */

/** @import { Rules } from "./types.js" */
/** @import { Point } from "./camera.js" */
import { clamp } from "../canvas.js";

/**
 * The middle of a box at the start and at the end of a step, and half its size.
 * @typedef {{from: Point, to: Point, half: Point}} Box
 */

/**
 * A label for `agent`, best placed in the direction `angle`. With a `point`, an offset from the
 * agent, it belongs on that point instead. One that is `important` may stand further off.
 * @typedef {{agent: Box, half: Point, angle: number, point?: Point, important?: boolean}} Request
 */

/** @typedef {{offset: Point, leader: boolean}} Place */

const GAP = 2;
const AXES = /** @type {const} */ (["x", "y"]);

/** @param {Point} a @param {Point} b */
export const plus = (a, b) => ({ x: a.x + b.x, y: a.y + b.y });

export class Placement {
  /** @type {Box[]} */
  labels = [];
  #agents;
  #panel;
  #rules;

  /** @param {Box[]} agents @param {Point} panel Its size. @param {Rules["labels"]} rules */
  constructor(agents, panel, rules) {
    this.#agents = agents;
    this.#panel = panel;
    this.#rules = rules;
  }

  /** Take the nearest free place for a label, if there is one.
   * @param {Request} request @returns {Place | null} */
  beside(request) {
    const offsets = this.#offsets(request);
    const free = this.#free(request, offsets);
    if (free[0] === offsets[0]) return this.#take(request, free[0], false);
    const plain = free.find((offset) => !this.#leaderCrossesAnAgent(request, offset));
    return this.#take(request, plain ?? (request.important ? free[0] : undefined), true);
  }

  /** Take a place at the panel's edge, for a label that has no room among the agents.
   * @param {Request} request */
  inMargin(request) {
    const [{ to }, { half }] = [request.agent, request];
    const offsets = AXES.flatMap((axis) =>
      [half[axis] + 2 * GAP, this.#panel[axis] - half[axis] - 2 * GAP].map((edge) => ({
        x: 0,
        y: 0,
        [axis]: edge - to[axis],
      })),
    ).sort((a, b) => Math.hypot(a.x, a.y) - Math.hypot(b.x, b.y));
    return this.#take(request, this.#free(request, offsets)[0], true);
  }

  /** Take the place on top of the heap of agents that the label is about.
   * @param {Request} request */
  onHeap(request) {
    const { x, y } = request.agent.to;
    const others = this.#agents.filter(({ to }) => to.x !== x || to.y !== y);
    return this.#take(request, this.#free(request, [{ x: 0, y: 0 }], others)[0], false);
  }

  /** @param {Request} request @param {Point | undefined} offset @param {boolean} leader */
  #take({ agent, half }, offset, leader) {
    if (!offset) return null;
    this.labels.push({ from: plus(agent.from, offset), to: plus(agent.to, offset), half });
    return { offset, leader };
  }

  /** Where the middle of a label may go, best first.
   * @param {Request} request */
  #offsets({ agent, half, angle, point, important }) {
    const { stand_offs, near_stand_offs, turns } = this.#rules;
    const offsets = stand_offs.slice(0, important ? undefined : near_stand_offs).flatMap((off) => {
      const reach = (point ? 0 : agent.half.x) + GAP + 1 + off;
      return turns.map((turn) => {
        const [x, y] = [Math.cos(angle + turn), Math.sin(angle + turn)];
        const length = 1 / Math.max(Math.abs(x) / (half.x + reach), Math.abs(y) / (half.y + reach));
        return { x: x * length, y: y * length };
      });
    });
    return point ? [point, ...offsets.map((offset) => plus(offset, point))] : offsets;
  }

  /** Those of the offsets that keep the label in the panel, and clear of every box.
   * @param {Request} request @param {Point[]} offsets */
  #free({ agent, half }, offsets, agents = this.#agents) {
    const meets = (/** @type {Box} */ box, /** @type {Point} */ offset, slack = 0) =>
      AXES.every((axis) => {
        const [from, to] = [box.from[axis] - agent.from[axis], box.to[axis] - agent.to[axis]];
        const reach = box.half[axis] + half[axis] + GAP + slack;
        return Math.abs(offset[axis] - (from + to) / 2) < reach + Math.abs(to - from) / 2;
      });
    const inside = (/** @type {Point} */ offset) =>
      AXES.every((axis) =>
        [clamp(agent.from[axis], 0, this.#panel[axis]), agent.to[axis]]
          .map((at) => at + offset[axis])
          .every((at) => at >= half[axis] && at <= this.#panel[axis] - half[axis]),
      );
    const furthest = Math.max(...offsets.map(({ x, y }) => Math.hypot(x, y)));
    const near = [...agents, ...this.labels].filter((box) => meets(box, { x: 0, y: 0 }, furthest));
    return offsets.filter((offset) => inside(offset) && !near.some((box) => meets(box, offset)));
  }

  /** A leader that did would seem to point at that agent.
   * @param {Request} request @param {Point} offset */
  #leaderCrossesAnAgent({ agent, point = { x: 0, y: 0 } }, offset) {
    const [start, way] = [plus(agent.to, point), { x: offset.x - point.x, y: offset.y - point.y }];
    const length = Math.hypot(way.x, way.y);
    return this.#agents.some(({ to, half }) => {
      const [x, y] = [to.x - start.x, to.y - start.y];
      const [along, aside] = [(x * way.x + y * way.y) / length, (x * way.y - y * way.x) / length];
      return along > half.x / 2 && along < length && Math.abs(aside) < half.x * 0.8;
    });
  }
}
