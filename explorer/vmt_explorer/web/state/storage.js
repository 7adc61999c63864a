/** What the browser keeps for the page. It may forbid that, as to a page opened from a file. */

/** @typedef {"localStorage" | "sessionStorage"} Place */

/** @param {Place} place @param {string} key */
export function recall(place, key) {
  try {
    return window[place].getItem(key);
  } catch {
    return null;
  }
}

/** @param {Place} place @param {string} key @param {string} text */
export function remember(place, key, text) {
  try {
    window[place].setItem(key, text);
  } catch {
    // It then lasts as long as the page does.
  }
}
