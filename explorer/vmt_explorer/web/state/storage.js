/** Access to browser storage that tolerates its being blocked, as in a page opened from a file. */

/** @typedef {"localStorage" | "sessionStorage"} StorageName */

/** @param {StorageName} storage @param {string} key */
export function readStorage(storage, key) {
  try {
    return window[storage].getItem(key);
  } catch {
    return null;
  }
}

/** @param {StorageName} storage @param {string} key @param {string} text */
export function writeStorage(storage, key, text) {
  try {
    window[storage].setItem(key, text);
  } catch {
    // Storage is blocked, so the value lasts only until the page is reloaded.
  }
}
