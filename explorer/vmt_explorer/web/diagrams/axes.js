/** Linear axes with round ticks, for charts whose range is only known in the browser. */

/** @import { Axis, Ticks } from "./types.js" */
import { clamp } from "../canvas.js";
import { AXIS_LENGTH } from "./plot_area.js";

const MAX_TICK_INTERVALS = 10;
/** Allows for rounding error when a value is divided by a tick interval. */
const ROUNDING_TOLERANCE = 1e-9;
/** The length of an axis that reaches beyond this value could overflow. */
const MAX_AXIS_VALUE = 1e290;
const PLAIN_FORMAT = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });

/** Create an axis from `start` to `end`, with sets of ticks from the coarsest to the finest.
 * @param {number} start @param {number} end @param {boolean} isInteger @returns {Axis} */
export function linearAxis(start, end, isInteger, title = "") {
  const ticks = roundIntervals((end - start) / MAX_TICK_INTERVALS, isInteger).map((interval) => {
    const first = Math.ceil(start / interval - ROUNDING_TOLERANCE);
    const length = Math.floor(end / interval + ROUNDING_TOLERANCE) - first + 1;
    const values = Array.from({ length }, (_, n) => (first + n) * interval);
    return /** @type {Ticks} */ (
      values.map((v) => [toCoordinate({ start, end }, v), formatTick(v)])
    );
  });
  return { title, start, end, color: null, ticks: ticks.filter((t) => t.length > 1).reverse() };
}

/** Create an axis that includes all of `values`, and starts and ends on round numbers.
 * @param {number[]} values */
export function axisAround(values) {
  let low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 0);
  let high = values.reduce((a, b) => Math.max(a, b), low);
  [low, high] = [low, high].map((value) => clamp(value, -MAX_AXIS_VALUE, MAX_AXIS_VALUE));
  if (high - low <= Math.max(Math.abs(high) * ROUNDING_TOLERANCE, 1e-290)) {
    [low, high] = Math.abs(high) > 1e-290 ? [Math.min(low, 0), Math.max(high, 0)] : [0, 1];
  }
  const isInteger = values.every(Number.isInteger);
  const [interval] = roundIntervals((high - low) / 6, isInteger);
  const start = Math.floor(low / interval + ROUNDING_TOLERANCE) * interval;
  return linearAxis(start, Math.ceil(high / interval - ROUNDING_TOLERANCE) * interval, isInteger);
}

/** Convert a value to its coordinate along a linear axis, from 0 to `AXIS_LENGTH`.
 * @param {Pick<Axis, "start" | "end">} axis @param {number} value */
export function toCoordinate({ start, end }, value) {
  return ((value - start) / (end - start)) * AXIS_LENGTH;
}

/** Return tick intervals such as 1, 2, 5, 10 and 20, starting with the first at or above `minimum`.
 * @param {number} minimum @param {boolean} isInteger */
function roundIntervals(minimum, isInteger) {
  const smallest = isInteger ? Math.max(minimum, 1) : minimum;
  const unit = 10 ** Math.floor(Math.log10(smallest));
  const intervals = [1, 2, 5, 10, 20, 50].map((multiple) => multiple * unit);
  return intervals.filter((interval) => interval >= smallest * (1 - ROUNDING_TOLERANCE));
}

/** @param {number} value */
function formatTick(value) {
  const rounded = Number(value.toPrecision(15));
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e12);
  const text = isPlain ? PLAIN_FORMAT.format(rounded) : rounded.toExponential().replace("+", "");
  return text.replaceAll("-", "−");
}
