/** Maps key presses to actions, leaving alone the keys that the browser or a control needs. */

import { ACTIONS } from "./actions.js";

/** @type {Record<string, string>} */
const KEY_NAMES = {
  " ": "Space",
  ArrowRight: "→",
  ArrowLeft: "←",
  ArrowUp: "↑",
  ArrowDown: "↓",
  PageDown: "PgDn",
  PageUp: "PgUp",
  Escape: "Esc",
};

/** US punctuation keys, without and with Shift, that non-Latin layouts use for letters.
 * @type {Record<string, string>} */
const US_PUNCTUATION = { BracketLeft: "[{", BracketRight: "]}", Comma: ",<", Period: ".>" };
const NON_LATIN_LETTER = /^(?!\p{Script=Latin})[\p{L}\p{M}]/u;

/** @param {Player} player */
export function listenToKeys(player) {
  const onKeyDown = (/** @type {KeyboardEvent} */ event) => {
    const name = shortcutKey(event);
    const action =
      name && ((event.shiftKey && actionForKey(`Shift+${name}`)) || actionForKey(name));
    if (!action) return;
    event.preventDefault();
    action.run(player);
  };
  addEventListener("keydown", onKeyDown, { signal: player.signal });
}

/** Return the pressed key's name, or null if the browser or a control should handle it.
 * @param {KeyboardEvent} event */
export function shortcutKey(event) {
  return isBrowserShortcut(event) || isHandledByControl(event) ? null : keyName(event);
}

/** Return a key's name. A non-Latin letter is named after the US key in the same position.
 * @param {KeyboardEvent} event */
function keyName({ key, code, shiftKey }) {
  if (NON_LATIN_LETTER.test(key))
    return US_PUNCTUATION[code]?.[Number(shiftKey)] ?? code.match(/^Key(.)$/)?.[1] ?? key;
  return KEY_NAMES[key] ?? (key.length > 1 ? key : key.toUpperCase());
}

/** Return whether a key press is a browser shortcut. Brackets are exempt, because many layouts type
 * them with Option or AltGr, which Windows reports as Ctrl and Alt.
 * @param {KeyboardEvent} event */
function isBrowserShortcut({ key, ctrlKey, metaKey, altKey }) {
  return metaKey || (altKey ? key !== "[" && key !== "]" : ctrlKey);
}

/** @param {string} key */
function actionForKey(key) {
  return Object.values(ACTIONS).find((action) => action.keys.includes(key));
}

/** @param {KeyboardEvent} event */
function isHandledByControl({ target, key }) {
  if (document.querySelector("dialog[open]")) return true;
  if (key === "Escape" && document.querySelector(":popover-open")) return true;
  if (!(target instanceof HTMLElement)) return false;
  // A menu keeps the focus after a choice, and needs only ↑ and ↓ to move through its options.
  if (target.matches("select") && /^Arrow(Left|Right)$/.test(key)) return false;
  // The player's keys already do all that the speed menu's own would.
  if (target.matches("input, textarea, select:not(#speed)")) {
    if (key === "Escape") target.blur();
    return true;
  }
  if (key === "Enter") return target.matches("a, button, summary, select");
  return key === " " ? target.matches("button, summary") : canScroll(target, key);
}

/** Return whether the focus is in a panel that `key` can scroll.
 * @param {HTMLElement} target @param {string} key */
function canScroll(target, key) {
  const panel = target.closest(".scrollable");
  if (!panel) return false;
  if (/^Arrow(Left|Right)$/.test(key)) return panel.scrollWidth > panel.clientWidth;
  return /^(Arrow|Page|Home|End)/.test(key);
}
