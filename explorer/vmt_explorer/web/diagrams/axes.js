/** Linear axes for ranges that only the browser knows, with the ticks that `vmt_view`
 * would give. */

/** @import { Axis, ModelClock, Ticks } from "./types.js" */
import { clamp } from "../algorithms.js";
import { createGeneralFormat } from "../format.js";
import { timeAt } from "./clock.js";
import { dateTicks } from "./date_ticks.js";
import { AXIS_LENGTH } from "./plot_area.js";

const TICK_COUNTS = [2, 3, 5, 7, 11];
/** Allows for rounding error when a value is divided by a tick interval. */
const ROUNDING_TOLERANCE = 1e-9;
/** The length of an axis that reaches beyond this value could overflow. */
const MAX_AXIS_VALUE = 1e290;
const SUFFIXES = ["", "k", "M", "B"];
const formatAllDigits = createGeneralFormat(12);

/** Create an axis from `start` to `end`, with sets of ticks from the coarsest to the finest.
 * @param {number} start @param {number} end @param {boolean} isInteger @returns {Axis} */
export function linearAxis(start, end, isInteger, title = "") {
  const ticks = TICK_COUNTS.map((maxCount) => {
    const values = chooseTicks(Math.min(start, end), Math.max(start, end), maxCount, isInteger);
    return values.map((value) => [toCoordinate({ start, end }, value), formatTick(value, values)]);
  });
  return { title, start, end, color: null, ticks: /** @type {Ticks[]} */ (ticks) };
}

/** Create an axis of steps, which is scaled and labelled by the model's `clock` if it has one.
 * @param {StepRange} range @param {ModelClock | null | undefined} clock @returns {Axis} */
export function stepAxis({ first, last }, clock) {
  const [start, end] = [first, Math.max(last, first + 1)];
  if (!clock) return linearAxis(start, end, true, "Step");
  const [low, high] = [start, end].map((step) => timeAt(clock, step));
  const times = [low, high > low ? high : low + Math.max(1, Math.abs(low) * 1e-6)];
  const axis = linearAxis(times[0], times[1], clock.is_whole, clock.title);
  /** @type {Ticks[]} */
  const ticks = clock.date_length
    ? TICK_COUNTS.map((count) =>
        dateTicks(clock, times, count).map(([time, text]) => [toCoordinate(axis, time), text]),
      )
    : // Four digits may be a year.
      axis.ticks.map((each) =>
        each.map(([at, text]) => [at, text.replace(/^(−?\d),(?=\d{3}(?!,))/, "$1")]),
      );
  return { ...axis, start, end, ticks, times, clock };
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
 * @param {Pick<Axis, "start" | "end" | "times" | "clock">} axis @param {number} value
 * @returns {number} */
export function toCoordinate({ start, end, times, clock }, value) {
  if (times && clock) return toCoordinate({ start: times[0], end: times[1] }, timeAt(clock, value));
  return ((value - start) / (end - start)) * AXIS_LENGTH;
}

/** Return at most `maxCount` round values from `low` to `high`, but at least two.
 * @param {number} low @param {number} high @param {number} maxCount @param {boolean} isInteger */
function chooseTicks(low, high, maxCount, isInteger) {
  let finer = [low, high];
  for (const interval of roundIntervals((high - low) / (maxCount + 2), isInteger)) {
    const first = Math.ceil(low / interval - ROUNDING_TOLERANCE);
    const length = Math.floor(high / interval + ROUNDING_TOLERANCE) - first + 1;
    if (length < 2) break;
    finer = Array.from({ length }, (_, n) => (first + n) * interval);
    if (length <= maxCount) return finer;
  }
  return [finer[0], finer[finer.length - 1]];
}

/** Return tick intervals such as 1, 2, 5, 10 and 20, starting with the first at or above `minimum`.
 * @param {number} minimum @param {boolean} isInteger */
function roundIntervals(minimum, isInteger) {
  const smallest = isInteger ? Math.max(minimum, 1) : minimum;
  const unit = 10 ** Math.floor(Math.log10(smallest));
  const intervals = [1, 2, 5, 10, 20, 50, 100].map((multiple) => multiple * unit);
  return intervals.filter((interval) => interval >= smallest * (1 - ROUNDING_TOLERANCE));
}

/** @param {number} value @param {number[]} ticks All the axis's ticks, which share one notation. */
function formatTick(value, ticks) {
  if (value === 0) return "0";
  const size = Math.max(...ticks.map(Math.abs));
  const thousands = Math.floor(Math.log10(size) / 3);
  let text = formatAllDigits(value);
  if (size < 1e-4 || size >= 1e12) {
    text = Number(value.toPrecision(12)).toExponential().replace("+", "");
  } else if (size >= 10_000 && ticks[1] - ticks[0] >= 1000 ** thousands / 100) {
    text = formatAllDigits(value / 1000 ** thousands) + SUFFIXES[thousands];
  }
  return text.replaceAll("-", "−");
}
