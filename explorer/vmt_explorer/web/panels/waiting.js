/** The sign that a part of the page is out of date, because its replacement is still loading. */

import { element } from "../dom.js";

/** A shorter wait gets no sign, which would only flicker. */
const DELAY_MILLISECONDS = 300;

/** Return the result of `loading`. While it is slow, fade what `part` shows and say so over it.
 * @template Result
 * @param {HTMLElement} part @param {string} what @param {Promise<Result>} loading */
export async function waitOver(part, what, loading) {
  const sign = element("p", { class: "waiting", role: "status" }, `Waiting for ${what}…`);
  const timer = setTimeout(() => {
    part.ariaBusy = "true";
    part.append(sign);
  }, DELAY_MILLISECONDS);
  try {
    return await loading;
  } finally {
    clearTimeout(timer);
    sign.remove();
    if (!part.querySelector(":scope > .waiting")) part.ariaBusy = null;
  }
}
