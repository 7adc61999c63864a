/** The light or dark theme: the user's last choice, or else the system's preference. */

/** @import { Store } from "./store.js" */
import { readStorage, writeStorage } from "./storage.js";

const STORAGE_KEY = "vmt-theme";

/** @returns {string} */
export function initialTheme() {
  const chosen = readStorage("localStorage", STORAGE_KEY);
  if (chosen === "light" || chosen === "dark") return chosen;
  return matchMedia("(prefers-color-scheme: light)").matches ? "light" : "dark";
}

/** @param {Store} store */
export function switchTheme(store) {
  const theme = store.state.theme === "dark" ? "light" : "dark";
  store.update({ theme });
  writeStorage("localStorage", STORAGE_KEY, theme);
}
