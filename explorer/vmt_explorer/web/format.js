/** Figures for axes and counters. Sentences come ready-made from the recorder. */

/** @param {Intl.NumberFormatOptions} digits */
const rounding = (digits) => new Intl.NumberFormat("en", { ...digits, roundingMode: "halfEven" });

/** The recorder's ways of rounding, each with the least size that it is for.
 * @type {[number, Intl.NumberFormat][]} */
const ROUNDINGS = [
  [10_000, rounding({ maximumFractionDigits: 0 })],
  [1000, rounding({ maximumFractionDigits: 1 })],
  [0.1, rounding({ maximumFractionDigits: 2 })],
  [1e-6, rounding({ maximumSignificantDigits: 2 })],
];

/** @param {number | null | undefined} value */
export function figure(value) {
  if (value === null || value === undefined) return "–";
  if (value === 0) return "0";
  const size = Math.abs(value);
  const format = size < 1e12 && ROUNDINGS.find(([least]) => size >= least)?.[1];
  // All its digits, since 2.675 is really a little less and the recorder rounds it down.
  const exact = /** @type {`${number}`} */ (value.toPrecision(60));
  return (format ? format.format(exact) : value.toPrecision(2)).replace(/^-/, "−");
}

/** Such as "1 trade" or "2,000 trades".
 * @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
}
