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

/** The signs of a US keyboard, without and with Shift, whose keys other alphabets use for letters.
 * @type {Record<string, string>} */
const SIGNS = { BracketLeft: "[{", BracketRight: "]}", Comma: ",<", Period: ".>" };
const OTHER_ALPHABET = /^(?!\p{Script=Latin})[\p{L}\p{M}]/u;

/** @param {Player} player */
export function listenToKeys(player) {
  const act = (/** @type {KeyboardEvent} */ event) => {
    const name = keyOf(event);
    const action = name && ((event.shiftKey && actionOf(`Shift+${name}`)) || actionOf(name));
    if (!action) return;
    event.preventDefault();
    action.run(player);
  };
  addEventListener("keydown", act, { signal: player.signal });
}

/** Its name, or null if it is not ours to act on. @param {KeyboardEvent} event */
export function keyOf(event) {
  return belongsToBrowser(event) || belongsToPage(event) ? null : nameOf(event);
}

/** A Latin letter is itself, wherever it lies. Another is what a US keyboard has in its place.
 * @param {KeyboardEvent} event */
function nameOf({ key, code, shiftKey }) {
  if (OTHER_ALPHABET.test(key))
    return SIGNS[code]?.[Number(shiftKey)] ?? code.match(/^Key(.)$/)?.[1] ?? key;
  return NAMES[key] ?? (key.length > 1 ? key : key.toUpperCase());
}

/** Many layouts type brackets with Option or AltGr, which Windows reports as Ctrl and Alt.
 * @param {KeyboardEvent} event */
function belongsToBrowser({ key, ctrlKey, metaKey, altKey }) {
  return metaKey || (altKey ? key !== "[" && key !== "]" : ctrlKey);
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
  // The player's keys already do all that the speed menu's own would.
  if (target.matches("input, textarea, select:not(#speed)")) {
    if (key === "Escape") target.blur();
    return true;
  }
  if (key === "Enter") return target.matches("a, button, summary, select");
  return key === " " ? target.matches("button, summary") : scrolls(target, key);
}

/** Whether the focus is in a panel that this key can scroll.
 * @param {HTMLElement} target @param {string} key */
function scrolls(target, key) {
  const panel = target.closest(".scrolls");
  if (!panel) return false;
  if (/^Arrow(Left|Right)$/.test(key)) return panel.scrollWidth > panel.clientWidth;
  return /^(Arrow|Page|Home|End)/.test(key);
}
