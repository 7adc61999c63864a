/** Protection from double taps, whose second tap would land on a screen that was never seen. */

import { element } from "../dom.js";

const DOUBLE_TAP_MILLISECONDS = 450;

/** Cover the page for as long as the second half of a double tap or double click may take. */
export function absorbTaps() {
  const cover = element("div", { class: "tap-cover" });
  cover.addEventListener("mousedown", (event) => event.preventDefault());
  document.body.append(cover);
  setTimeout(() => cover.remove(), DOUBLE_TAP_MILLISECONDS);
}

/** Make a double tap on a button count as one, and return the button. Keys are not delayed.
 * @param {HTMLButtonElement} button */
export function ignoreSecondTap(button) {
  button.addEventListener("click", ({ detail }) => detail && absorbTaps());
  return button;
}
