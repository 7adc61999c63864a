/** The banner shown while the server is unreachable or the run's files have been replaced. */

import {
  ConnectionLostError,
  ServerReplacedError,
  getOnce,
  connection,
  servesSameRun,
} from "../data/server.js";
import { byId, showText } from "../dom.js";

const POLL_MILLISECONDS = 1000;
const TIMEOUT_MILLISECONDS = 5000;
const REPLACED_MESSAGE =
  "This run’s files have been replaced or removed. The page still shows the run that was " +
  "opened. Start vmt-explorer again to see what is there now.";

export async function watchConnection() {
  const banner = byId("connection-banner");
  const show = (/** @type {string} */ text) =>
    text !== banner.textContent && showText(banner, text);
  connection.addEventListener("lost", (event) => show(/** @type {ErrorEvent} */ (event).message));
  // A new explorer is asked for its run only once, since that makes it read its files again.
  let wasReplaced = false;
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
      show((await getOnce("status", { signal })).replaced ? REPLACED_MESSAGE : "");
      connection.dispatchEvent(new Event("restored"));
    } catch (error) {
      const isNew = error instanceof ServerReplacedError && !wasReplaced;
      wasReplaced = error instanceof ServerReplacedError;
      // The URL keeps the view, and a reload avoids mixing data from two servers.
      if (isNew && (await servesSameRun())) return location.reload();
      if (error instanceof ConnectionLostError) show(error.message);
    }
  }
}
