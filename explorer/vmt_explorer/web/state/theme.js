/** Light or dark: as last chosen here, or else as the system has it. */

/** @import { Store } from "./store.js" */
import { recall, remember } from "./storage.js";

const KEY = "vmt-theme";

export function firstTheme() {
  const chosen = ["light", "dark"].find((name) => name === recall("localStorage", KEY));
  return chosen ?? (matchMedia("(prefers-color-scheme: light)").matches ? "light" : "dark");
}

/** @param {Store} store */
export function switchTheme(store) {
  const theme = store.state.theme === "dark" ? "light" : "dark";
  store.update({ theme });
  remember("localStorage", KEY, theme);
}
