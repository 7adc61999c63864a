/** Parts of the page that change with each step, and yet can be clicked while the run plays. */

/** @import { Child } from "../dom.js" */
import { element, fill } from "../dom.js";

/** A finger's click comes a little after it has lifted. */
const CLICK_MILLISECONDS = 350;

/** What waits to be shown, while a link is being pressed.
 * @type {Map<Element, Child[]> | null} */
let waiting = null;

/** A click only counts if its link is still there when the press ends. */
export function holdStillUnderPresses() {
  let timer = 0;
  const releaseIn = (/** @type {number} */ milliseconds) => () => {
    clearTimeout(timer);
    timer = setTimeout(release, milliseconds);
  };
  addEventListener("pointerdown", ({ target }) => {
    clearTimeout(timer);
    if (target instanceof Element && target.closest("a")) waiting ??= new Map();
    else release();
  });
  addEventListener("pointerup", releaseIn(CLICK_MILLISECONDS));
  for (const name of ["click", "pointercancel", "contextmenu"]) {
    addEventListener(name, releaseIn(0));
  }
}

function release() {
  const due = waiting ?? [];
  waiting = null;
  for (const [parent, children] of due) refill(parent, ...children);
}

/** As `fill`, but it waits for a press to end, and leaves alone what has not changed.
 * @param {Element} parent @param {Child[]} children Without listeners of their own. */
export function refill(parent, ...children) {
  if (waiting) return void waiting.set(parent, children);
  const fresh = [...element("div", {}, ...children).childNodes];
  const shown = [...parent.childNodes];
  const same = shown.length === fresh.length && shown.every((old, n) => old.isEqualNode(fresh[n]));
  if (!same) fill(parent, ...fresh);
}
