/** The help dialog that lists the keys, and the menu of overlays. */

import { button, byId, element } from "../dom.js";
import { ACTION_GROUPS } from "../state/actions.js";

export function showHelp() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("help"));
  const groups = Object.entries(ACTION_GROUPS).map(([name, actions]) => {
    const rows = Object.values(actions).flatMap(({ keys, title }) => [
      element("dt", {}, ...keys.map((key) => element("kbd", {}, key))),
      element("dd", {}, title),
    ]);
    return element("section", {}, element("h3", {}, name), element("dl", {}, ...rows));
  });
  byId("key-groups").append(...groups);
  byId("close-help").addEventListener("click", () => dialog.close());
}

/** @param {Player} player */
export function showOverlayMenu(player) {
  for (const { keys, title, run, overlays } of Object.values(ACTION_GROUPS.Overlays)) {
    const choice = button({ class: "row" }, () => run(player), title, element("kbd", {}, keys[0]));
    const isOn = () => overlays.some((name) => player.store.state.overlays.includes(name));
    byId("overlays").append(player.store.bindPressed(choice, isOn));
  }
}
