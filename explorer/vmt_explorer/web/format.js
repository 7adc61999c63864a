/** Number formatting for counters and values. Whole sentences arrive ready-made from Python. */

/** @param {Intl.NumberFormatOptions} digits */
const numberFormat = (digits) =>
  new Intl.NumberFormat("en", { ...digits, roundingMode: "halfEven" });

/** Number formats that match the recorder's, each with the smallest magnitude that uses it.
 * @type {[number, Intl.NumberFormat][]} */
const NUMBER_FORMATS = [
  [10_000, numberFormat({ maximumFractionDigits: 0 })],
  [1000, numberFormat({ maximumFractionDigits: 1 })],
  [0.1, numberFormat({ maximumFractionDigits: 2 })],
  [1e-6, numberFormat({ maximumSignificantDigits: 2 })],
];

/** @param {number | null | undefined} value */
export function formatNumber(value) {
  if (value === null || value === undefined) return "–";
  if (value === 0) return "0";
  const size = Math.abs(value);
  const format = size < 1e12 && NUMBER_FORMATS.find(([minimum]) => size >= minimum)?.[1];
  // Pass every digit: 2.675 is stored as slightly less, and the recorder rounds it down.
  const exact = /** @type {`${number}`} */ (value.toPrecision(60));
  return (format ? format.format(exact) : value.toPrecision(2)).replace(/^-/, "−");
}

/** Format a count with its noun, as in "1 trade" or "2,000 trades".
 * @param {number} number @param {string} noun */
export function formatCount(number, noun) {
  return `${formatNumber(number)} ${noun}${number === 1 ? "" : "s"}`;
}
