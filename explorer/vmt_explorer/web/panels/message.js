/** A passing message over the page. */

import { byId, showText } from "../dom.js";

let timer = 0;

/** @param {string} text */
export function tell(text, seconds = 4) {
  showText(byId("message"), text);
  clearTimeout(timer);
  timer = setTimeout(() => showText(byId("message"), null), seconds * 1000);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/** Show whatever goes wrong in the background, which would otherwise only reach the console. */
export function tellFailures() {
  addEventListener("unhandledrejection", (event) => tell(messageOf(event.reason), 30));
}
