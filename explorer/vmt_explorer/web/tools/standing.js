/** A lasting message while the server or its files are not those that this page opened. */

import { CutOff, Displaced, ask, connection, servesSameRun } from "../data/server.js";
import { byId, showText } from "../dom.js";

const POLL_MILLISECONDS = 1000;
const PATIENCE_MILLISECONDS = 5000;
const REPLACED =
  "This run’s files have been replaced or removed. The page still shows the run that was " +
  "opened. Start vmt-explorer again to see what is there now.";

export async function showStanding() {
  const banner = byId("standing");
  const show = (/** @type {string} */ text) =>
    text !== banner.textContent && showText(banner, text);
  connection.addEventListener("cut", (event) => show(/** @type {ErrorEvent} */ (event).message));
  // Another explorer is asked for its run only once, since that makes it read its files again.
  let displaced = false;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    try {
      const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
      show((await ask("status", { signal })).replaced ? REPLACED : "");
      connection.dispatchEvent(new Event("back"));
    } catch (error) {
      const isNew = error instanceof Displaced && !displaced;
      displaced = error instanceof Displaced;
      // The address holds the moment, and loading afresh cannot mix two servers' answers.
      if (isNew && (await servesSameRun())) return location.reload();
      if (error instanceof CutOff) show(error.message);
    }
  }
}
