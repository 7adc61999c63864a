/** The help dialog that lists the keys, and the menu of overlays. */

import { button, byId, element, setChildren } from "../dom.js";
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
  const close = button({ class: "text" }, () => dialog.close(), "Close");
  const gestures =
    "Click or tap an agent to see why it acted, and again for the next one in its cell. " +
    "Drag to pan, and zoom with the wheel or two fingers.";
  setChildren(
    dialog,
    element("div", { class: "space-between" }, element("h2", {}, "Help"), close),
    element("p", {}, gestures),
    element("div", { class: "groups" }, ...groups),
  );
}

/** @param {Player} player */
export function showOverlayMenu(player) {
  for (const { keys, title, run, overlays } of Object.values(ACTION_GROUPS.Overlays)) {
    const choice = button({ class: "row" }, () => run(player), title, element("kbd", {}, keys[0]));
    const isOn = () => overlays.some((name) => player.store.state.overlays.includes(name));
    byId("overlays").append(player.store.bindPressed(choice, isOn));
  }
}
