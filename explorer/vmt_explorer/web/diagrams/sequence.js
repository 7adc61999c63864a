/** Finds one step's drawing in a sequence, which `DiagramRenderer.render_steps` made. */

/** @import { Axis, Drawing, MarkGeometry, ModelClock, Pane } from "./types.js" */
import { lastIndexAtMost } from "../algorithms.js";
import { decompressBlock } from "../data/unpacking.js";
import { linearAxis, toCoordinate } from "./axes.js";

const ESCAPE = -128;
/** The lists of numbers that are stored as the differences between them. */
const DIFFERENCED = ["rows", "positions", "counts"];

/** A mark's points: the number of an outline, or that of the first of one for each step.
 * Those may follow part of a `trail`. Each of `counts` is twice its length, plus 1 if they join it.
 * @typedef {number | {first: number, trail?: number, counts?: number[]}} PointsReference */

export class DrawingSequence {
  #data;
  #outlines;

  /** @param {string} name */
  static async load(name) {
    return new DrawingSequence(await decompressBlock(name).arrayBuffer());
  }

  /** @param {ArrayBuffer} content As `pack_drawings` lays it out. */
  constructor(content) {
    const end = 4 + new DataView(content).getUint32(0, true);
    this.#data = JSON.parse(new TextDecoder().decode(content.slice(4, end)));
    this.#data.steps = runningTotals(this.#data.steps);
    this.#outlines = new Outlines(this.#data.lengths, this.#data.layers, content.slice(end));
  }

  /** Return the drawing of exactly this step, or null if the sequence has none.
   * @param {number} step @param {ModelClock | null} [clock] @returns {Drawing | null} */
  at(step, clock) {
    const index = lastIndexAtMost(this.#data.steps, step);
    if (this.#data.steps[index] !== step) return null;
    /** @type {Pane[]} */
    const panes = this.#resolve(this.#data.panes, index);
    for (const chart of panes.flatMap(({ charts }) => charts)) {
      chart.axes = chart.axes.map(withTicks);
      chart.marks = chart.marks.filter(({ deltas }) => deltas.length);
      if (this.#data.moves_playhead && chart.now !== null)
        chart.now = Math.round(toCoordinate({ ...chart.axes[0], clock }, step));
    }
    return { step, panes };
  }

  /** Return a copy of part of the data, with each thing that changes as it is at `index`.
   * @param {any} value @param {number} index @returns {any} */
  #resolve(value, index) {
    if (value === null || typeof value !== "object") return value;
    if (Array.isArray(value)) return value.map((each) => this.#resolve(each, index));
    if ("shared" in value) return this.#resolve(this.#data.shared[value.shared], index);
    if ("rows" in value) {
      const { values, rows, positions } = withTotals(value);
      return this.#resolve(values[rows[index]], positions ? positions[index] : index);
    }
    if ("points" in value) {
      const [style, clicks] = this.#resolve([value.style, value.clicks ?? []], index);
      return { ...style, ...this.#geometry(value.points, index), clicks };
    }
    const entries = Object.entries(value).map(([key, each]) => {
      const found = this.#resolve(each, index);
      const isListed = key === "marks" || key === "words";
      return [key, isListed ? found.flat(Infinity).filter(Boolean) : found];
    });
    return Object.fromEntries(entries);
  }

  /** @param {PointsReference} points @param {number} index */
  #geometry(points, index) {
    if (typeof points === "number") return this.#outlines.get(points);
    const { first, trail, counts } = withTotals(points);
    const own = this.#outlines.get(first + index);
    if (trail === undefined) return own;
    const [length, isJoined] = [counts[index] >> 1, counts[index] & 1];
    const { deltas, starts } = this.#outlines.get(trail, length);
    for (let n = 0; n < deltas.length && own.deltas.length; n++) own.deltas[n % 2] -= deltas[n];
    const ownStarts = own.starts.slice(isJoined).map((start) => start + length);
    return { deltas: [...deltas, ...own.deltas], starts: [...starts, ...ownStarts] };
  }
}

/** The points of a sequence's marks. */
class Outlines {
  #firsts;
  #starts;
  #deltas;

  /** Undo `_subtract_predictions` in `sharing/packing.py`.
   * @param {number[]} lengths @param {number[]} layers @param {ArrayBuffer} content */
  constructor(lengths, layers, content) {
    this.#firsts = runningTotals([0, ...lengths]);
    const count = this.#firsts[lengths.length];
    this.#starts = new Uint8Array(content, 0, count);
    const numbers = widen(new Int8Array(content, count, 2 * count), content.slice(3 * count));
    this.#deltas = [numbers.subarray(0, count), numbers.subarray(count)];
    /** @type {Map<string, number>} */
    const latest = new Map();
    lengths.forEach((length, outline) => {
      const [first, key] = [this.#firsts[outline], `${layers[outline]} ${length}`];
      const model = latest.get(key);
      latest.set(key, first);
      for (const row of this.#deltas) {
        for (let n = first + 2; n < first + length; n++) row[n] += row[n - 1];
        for (let n = 0; model !== undefined && n < length; n++) row[first + n] += row[model + n];
      }
    });
  }

  /** Return an outline's geometry, or that of its first `length` points.
   * @param {number} outline @returns {Omit<MarkGeometry, "clicks">} */
  get(outline, length = this.#firsts[outline + 1] - this.#firsts[outline]) {
    const [deltas, starts] = /** @type {number[][]} */ ([[], []]);
    const first = this.#firsts[outline];
    for (let n = 0; n < length; n++) {
      deltas.push(this.#deltas[0][first + n], this.#deltas[1][first + n]);
      if (this.#starts[first + n]) starts.push(n);
    }
    return { deltas, starts };
  }
}

/** Return the `small` numbers, with the next of the large ones in place of each `ESCAPE`.
 * @param {Int8Array} small @param {ArrayBuffer} large All their lowest bytes, then the next. */
function widen(small, large) {
  const [numbers, bytes, count] = [
    Int32Array.from(small),
    new Uint8Array(large),
    large.byteLength / 4,
  ];
  for (let n = 0, at = small.indexOf(ESCAPE); at >= 0; n++, at = small.indexOf(ESCAPE, at + 1)) {
    numbers[at] = [0, 1, 2, 3].reduce((sum, k) => sum | (bytes[k * count + n] << (8 * k)), 0);
  }
  return numbers;
}

/** Turn the differences in an object's lists back into numbers, once. @param {any} stored */
function withTotals(stored) {
  for (const key of stored.hasTotals ? [] : DIFFERENCED) stored[key] &&= runningTotals(stored[key]);
  stored.hasTotals = true;
  return stored;
}

/** @param {number[]} numbers */
function runningTotals(numbers) {
  let total = 0;
  return numbers.map((number) => (total += number));
}

/** Return an axis with ticks. One whose range changes from step to step is stored without them.
 * @param {Axis} axis @returns {Axis} */
function withTicks(axis) {
  return axis.ticks ? axis : { ...axis, ticks: linearAxis(axis.start, axis.end, false).ticks };
}
