/** Round ticks for an axis of dates, as `vmt_view.date_ticks` chooses them. */

/** @import { ModelClock } from "./types.js" */

const DAY = 86_400;
const SECOND_SPACINGS = [
  ...[0.001, 0.01, 0.1, 1, 2, 5, 15, 30],
  ...[1, 2, 5, 15, 30, 60, 120, 180, 360, 720].map((minutes) => 60 * minutes),
  ...[1, 2, 7, 14].map((days) => DAY * days),
];
const YEAR_SPACINGS = [1, 10, 100, 1000].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
const MONTH_SPACINGS = [1, 2, 3, 6, ...YEAR_SPACINGS.map((years) => 12 * years)];
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const A_MONDAY = 4 * DAY;

/** Return the times and labels of the finest round dates that number at most `maxCount`.
 * @param {ModelClock} clock @param {number[]} limits @param {number} maxCount
 * @returns {[number, string][]} */
export function dateTicks({ zone_seconds, date_length }, limits, maxCount) {
  let finer = limits.map((time) => time + zone_seconds);
  for (const times of tickSets(finer[0], finer[1], maxCount, date_length === 10 ? DAY : 0)) {
    if (times.length > 1) finer = times;
    if (times.length <= maxCount) break;
  }
  const times = finer.length <= maxCount ? finer : [finer[0], finer[finer.length - 1]];
  const labels = dateLabels(times.map(toDate));
  return times.map((time, index) => [time - zone_seconds, labels[index]]);
}

/** @param {number} time */
function toDate(time) {
  return new Date(Math.round(time * 1000));
}

/** Yield candidate lists of ticks, from the finest that might fit to the coarsest.
 * @param {number} start @param {number} end @param {number} maxCount @param {number} minSeconds */
function* tickSets(start, end, maxCount, minSeconds) {
  const finest = Math.max((end - start) / (3 * maxCount), minSeconds);
  for (const seconds of SECOND_SPACINGS.filter((each) => each >= finest)) {
    yield multiples(start - A_MONDAY, end - A_MONDAY, seconds).map((time) => time + A_MONDAY);
  }
  const [first, last] = [start, end]
    .map(toDate)
    .map((d) => d.getUTCFullYear() * 12 + d.getUTCMonth());
  for (const months of MONTH_SPACINGS.filter((each) => each * 31 * DAY >= finest)) {
    const starts = multiples(first, last, months).map(
      (n) => new Date(0).setUTCFullYear(0, n) / 1000,
    );
    yield starts.filter((time) => time >= start);
  }
}

/** @param {number} low @param {number} high @param {number} spacing */
function multiples(low, high, spacing) {
  const first = Math.ceil(low / spacing);
  const length = Math.floor(high / spacing) - first + 1;
  return Array.from({ length }, (_, n) => (first + n) * spacing);
}

/** Label ticks with only the parts that they need. @param {Date[]} dates */
function dateLabels(dates) {
  const times = dates.map((date) => date.toISOString().slice(11, 23));
  const length = [0, 5, 8, 12].find((n) => times.every((time) => !/[1-9]/.test(time.slice(n))));
  return dates.map((date, index) => {
    const [year, month, before] = [
      date.getUTCFullYear(),
      MONTHS[date.getUTCMonth()],
      dates[index - 1],
    ];
    const [day, time] = [`${date.getUTCDate()} ${month}`, times[index].slice(0, length)];
    if (length) return before?.getUTCDate() === date.getUTCDate() ? time : `${day} ${time}`;
    if (dates.some((each) => each.getUTCDate() !== 1)) {
      return before?.getUTCFullYear() === year ? day : `${day} ${year}`;
    }
    return dates.some((each) => each.getUTCMonth()) ? `${month} ${year}` : `${year}`;
  });
}
