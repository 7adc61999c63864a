/** Updates parts of the page during playback without removing a link that is being clicked. */

/** @import { Child } from "../dom.js" */
import { element, setChildren } from "../dom.js";

/** How long to wait for a click after a pointer lifts. A touch's click event arrives late. */
const CLICK_DELAY_MILLISECONDS = 350;

/** The updates postponed while a link is pressed, or null if no link is pressed.
 * @type {Map<Element, Child[]> | null} */
let postponed = null;

/** Postpone updates while a link is pressed, since a click fires only if the link is still
 * there. */
export function postponeUpdatesDuringClicks() {
  let timer = 0;
  const flushAfter = (/** @type {number} */ milliseconds) => () => {
    clearTimeout(timer);
    timer = setTimeout(flushUpdates, milliseconds);
  };
  addEventListener("pointerdown", ({ target }) => {
    clearTimeout(timer);
    if (target instanceof Element && target.closest("a")) postponed ??= new Map();
    else flushUpdates();
  });
  addEventListener("pointerup", flushAfter(CLICK_DELAY_MILLISECONDS));
  for (const name of ["click", "pointercancel", "contextmenu"]) {
    addEventListener(name, flushAfter(0));
  }
}

function flushUpdates() {
  const updates = postponed ?? [];
  postponed = null;
  for (const [parent, children] of updates) updateChildren(parent, ...children);
}

/** Replace an element's children if they have changed, waiting until no link is pressed.
 * @param {Element} parent @param {Child[]} children Nodes that have no event listeners. */
export function updateChildren(parent, ...children) {
  if (postponed) return void postponed.set(parent, children);
  const fresh = [...element("div", {}, ...children).childNodes];
  const shown = [...parent.childNodes];
  const same = shown.length === fresh.length && shown.every((old, n) => old.isEqualNode(fresh[n]));
  if (!same) setChildren(parent, ...fresh);
}
