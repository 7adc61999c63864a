/** A temporary message (a toast) shown over the page. */

import { byId, setChildren, showText } from "../dom.js";

let timer = 0;

/** @param {string} text @param {HTMLElement} [action] A button to show after the text. */
export function showMessage(text, seconds = 4, action = undefined) {
  setChildren(byId("message"), text, action);
  byId("message").hidden = !text;
  clearTimeout(timer);
  timer = setTimeout(hideMessage, seconds * 1000);
}

export function hideMessage() {
  showText(byId("message"), null);
}

/** @param {unknown} error */
export function errorMessage(error) {
  return error instanceof Error ? error.message : String(error);
}

/** Show unhandled promise rejections to the user, since they would only reach the console. */
export function showUnhandledErrors() {
  addEventListener("unhandledrejection", (event) => showMessage(errorMessage(event.reason), 30));
}
