/** Small functions on numbers and lists that JavaScript lacks. */

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/** Round as Python does: a half goes to the nearest even number. @param {number} value */
export function roundHalfEven(value) {
  return Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

/** Return the index of the last sorted value that is at most `value`, or −1 if there is none.
 * @param {number[]} sorted @param {number} value */
export function lastIndexAtMost(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Return lists of the items that have the same key. `Map.groupBy` would need Safari 17.4.
 * @template Item @param {Iterable<Item>} items @param {(item: Item) => unknown} keyOf
 * @returns {Item[][]} */
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}
