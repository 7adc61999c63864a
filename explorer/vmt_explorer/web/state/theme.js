/** Light or dark: as last chosen here, or else as the system has it. */

/** @import { Store } from "./store.js" */

const KEY = "vmt-theme";

/** A browser may forbid storage to a page that was opened from a file. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

export function firstTheme() {
  const chosen = ["light", "dark"].find((name) => name === storage()?.getItem(KEY));
  return chosen ?? (matchMedia("(prefers-color-scheme: light)").matches ? "light" : "dark");
}

/** @param {Store} store */
export function switchTheme(store) {
  const theme = store.state.theme === "dark" ? "light" : "dark";
  store.update({ theme });
  storage()?.setItem(KEY, theme);
}
