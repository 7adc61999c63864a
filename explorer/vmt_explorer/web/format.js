/** Figures for axes and counters. Sentences come ready-made from the recorder. */

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

/** @param {number | null | undefined} value */
export function figure(value) {
  if (value === null || value === undefined) return "–";
  const size = Math.abs(value);
  const extreme = size >= 1e12 || (size > 0 && size < 0.1);
  const text = extreme ? value.toPrecision(2) : (size >= 1000 ? WHOLE : SHORT).format(value);
  return text.replace(/^-/, "−");
}

/** Such as "1 trade" or "2,000 trades".
 * @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
}
