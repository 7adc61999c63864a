/** A lasting message, once the server or its files are no longer those that this page opened. */

import { CutOff, get } from "../data/server.js";
import { byId, showText } from "../dom.js";

const POLL_MILLISECONDS = 2000;
const REPLACED =
  "This run’s files have been replaced or removed. The page still shows the run that was " +
  "opened. Start vmt-explorer again to see what is there now.";

export async function showStanding() {
  const banner = byId("standing");
  for (;;) {
    const standing = await get("status").then(
      ({ replaced }) => (replaced ? REPLACED : ""),
      (error) => (error instanceof CutOff ? error.message : banner.textContent),
    );
    if (standing !== banner.textContent) showText(banner, standing);
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
}

/** Whatever fails for that reason goes to the same banner, and not to a passing message too. */
export function catchCutOffs() {
  addEventListener("unhandledrejection", (event) => {
    if (!(event.reason instanceof CutOff)) return;
    event.stopImmediatePropagation();
    showText(byId("standing"), event.reason.message);
  });
}
