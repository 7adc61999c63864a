/** The model's own clock: the time at each step, as numbers and as `vmt_recorder` words it. */

/** @import { ModelClock } from "./types.js" */
import { clamp, lastIndexAtMost } from "../algorithms.js";
import { createFormat, formatInteger } from "../format.js";

/** Return the time at a step, which may have a fraction.
 * @param {ModelClock} clock @param {number} step */
export function timeAt({ steps, times }, step) {
  return interpolate(steps, times, step);
}

/** Return the step nearest to a time or, with an irregular clock, the step in force at it.
 * @param {ModelClock} clock @param {number} time */
export function stepAtTime({ steps, times, is_regular }, time) {
  return (is_regular ? Math.round : Math.floor)(interpolate(times, steps, time));
}

/** Return a step's time with its name, such as "Day 137", or null if there is none.
 * @param {ModelClock | null | undefined} clock @param {number} step */
export function describeTime(clock, step) {
  if (!clock || step < clock.steps[0] || step > clock.steps[clock.steps.length - 1]) return null;
  const time = timeAt(clock, step);
  if (clock.date_length) {
    const date = new Date(Math.round((time + clock.zone_seconds) * 1000));
    return date.toISOString().replace("T", " ").slice(0, clock.date_length);
  }
  const digits = { minimumFractionDigits: clock.decimals, maximumFractionDigits: clock.decimals };
  // Four digits may be a year.
  const text = createFormat({ ...digits, useGrouping: Math.abs(time) >= 10_000 })(time);
  return `${clock.title} ${text.replace("-", "−")}`;
}

/** Return a step with its time: "Step 40 · Year 2030", or "Day 40" if days count the steps.
 * @param {ModelClock | null | undefined} clock @param {number} step */
export function describeStepAndTime(clock, step) {
  const time = describeTime(clock, step);
  const plain = `Step ${formatInteger(step)}`;
  if (time && clock?.counts_steps) return clock.title === "Time" ? plain : time;
  return time ? `${plain} · ${time}` : plain;
}

/** Interpolate `ys` at `x`, taking the last of equal `xs`, and the nearest end outside them.
 * @param {number[]} xs @param {number[]} ys @param {number} x */
function interpolate(xs, ys, x) {
  const index = lastIndexAtMost(xs, x);
  if (index < 0 || index === xs.length - 1) return ys[clamp(index, 0, xs.length - 1)];
  return ys[index] + ((x - xs[index]) * (ys[index + 1] - ys[index])) / (xs[index + 1] - xs[index]);
}
