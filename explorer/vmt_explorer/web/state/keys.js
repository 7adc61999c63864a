/** Turning key presses into actions, while leaving the browser and its controls their own keys. */

/** @import { Player } from "./player.js" */
import { ACTIONS } from "./actions.js";

/** @type {Record<string, string>} */
const NAMES = {
  " ": "Space",
  ArrowRight: "→",
  ArrowLeft: "←",
  ArrowUp: "↑",
  ArrowDown: "↓",
  PageDown: "PgDn",
  PageUp: "PgUp",
  Escape: "Esc",
};

/** @param {Player} player */
export function listenToKeys(player) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || belongsToPage(event)) return;
    const name = NAMES[event.key] ?? (event.key.length > 1 ? event.key : event.key.toUpperCase());
    const action = (event.shiftKey && actionOf(`Shift+${name}`)) || actionOf(name);
    if (!action) return;
    event.preventDefault();
    action.run(player);
  });
}

/** @param {string} key */
function actionOf(key) {
  return Object.values(ACTIONS).find((action) => action.keys.includes(key));
}

/** @param {KeyboardEvent} event */
function belongsToPage({ target, key }) {
  if (document.querySelector("dialog[open]")) return true;
  if (key === "Escape" && document.querySelector(":popover-open")) return true;
  if (!(target instanceof HTMLElement)) return false;
  if (target.matches("input, textarea, select")) {
    if (key === "Escape") target.blur();
    return true;
  }
  if (target.matches(".scrolls")) return /^(Arrow|Page|Home|End)/.test(key);
  return key === " " && target.matches("button, summary");
}
