/** Number formats that match `vmt_recorder.wording`. Whole sentences come ready-made from
 * Python. */

/** Create a function that formats a number, and rounds it as Python does.
 * @param {Intl.NumberFormatOptions} options */
export function createFormat(options) {
  const { format } = new Intl.NumberFormat("en", { ...options, roundingMode: "halfEven" });
  // Pass every digit: 2.675 is stored as slightly less, and Python rounds it down.
  return (/** @type {number} */ value) =>
    format(/** @type {`${number}`} */ (value.toPrecision(60)));
}

/** Create a function that formats a number as Python's "g" format does. @param {number} digits */
export function createGeneralFormat(digits) {
  const plain = createFormat({ maximumSignificantDigits: digits });
  const scientific = createFormat({ maximumSignificantDigits: digits, notation: "scientific" });
  return (/** @type {number} */ value) => {
    const [mantissa, power] = scientific(value).split("E").map(Number);
    if (power >= -4 && power < digits) return plain(value);
    return `${mantissa}e${power < 0 ? "-" : "+"}${`${Math.abs(power)}`.padStart(2, "0")}`;
  };
}

const formatTwoDigits = createGeneralFormat(2);
const FORMATS_BY_DECIMALS = [0, 1, 2].map((decimals) =>
  createFormat({ minimumFractionDigits: decimals, maximumFractionDigits: decimals }),
);

/** Format a measurement briefly, or return a dash if it is missing.
 * @param {number | null | undefined} value */
export function formatNumber(value) {
  if (value === null || value === undefined) return "–";
  const size = Math.abs(value);
  const decimals = Number.isInteger(value) || size >= 10_000 ? 0 : size >= 1000 ? 1 : 2;
  const isExtreme = size >= 1e12 || (size > 0 && size < 0.1);
  return (isExtreme ? formatTwoDigits : FORMATS_BY_DECIMALS[decimals])(value).replace(/^-/, "−");
}

/** Format a series' value with the decimals that tell its values apart, or briefly if null.
 * @param {number} value @param {number | null} [decimals] */
export function formatDecimals(value, decimals = null) {
  const size = Math.abs(value);
  if (decimals === null || !size) return formatNumber(value);
  const digits = Math.max(decimals, 0);
  const text =
    size >= 1e-4 && size < 1e15
      ? createFormat({ minimumFractionDigits: digits, maximumFractionDigits: digits })(value)
      : value.toExponential(Math.max(decimals + Math.floor(Math.log10(size)), 0));
  return text.replace(/^-/, "−").replace(/(?<=e[+-])\d$/, "0$&");
}

/** Format a step or a count with all its digits. @param {number} value */
export function formatInteger(value) {
  return value.toLocaleString("en");
}

/** Format a count with its noun, as in "1 trade" or "2,000 trades".
 * @param {number} count @param {string} noun */
export function formatCount(count, noun) {
  return `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Return an agent's name and id: "Ann (agent 0)", or "Agent 3".
 * @param {RunOutline} run @param {string} id */
export function agentHeading({ names }, id) {
  return names[id] ? `${names[id]} (agent ${id})` : `Agent ${id}`;
}
