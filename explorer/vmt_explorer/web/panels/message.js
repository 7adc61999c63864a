/** A temporary message (a toast) shown over the page. */

import { byId, showText } from "../dom.js";

let timer = 0;

/** @param {string} text */
export function showMessage(text, seconds = 4) {
  showText(byId("message"), text);
  clearTimeout(timer);
  timer = setTimeout(() => showText(byId("message"), null), seconds * 1000);
}

/** @param {unknown} error */
export function errorMessage(error) {
  return error instanceof Error ? error.message : String(error);
}

/** Show unhandled promise rejections to the user, since they would only reach the console. */
export function showUnhandledErrors() {
  addEventListener("unhandledrejection", (event) => showMessage(errorMessage(event.reason), 30));
}
