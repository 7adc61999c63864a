/** The tabs that switch between the world and the tools. A tab is built when first opened. */

import { button, byId, element } from "../dom.js";

/** @typedef {{title: string, show?: (player: Player, panel: HTMLElement) => unknown}} Tool */

/** @param {Player} player @param {Record<string, Tool>} tools */
export function showTabs(player, tools) {
  const { store } = player;
  /** @type {Record<string, Tool>} */
  const views = { world: { title: "World" }, ...tools };
  byId("views").hidden = false;
  for (const [name, { title, show }] of Object.entries(views)) {
    const tab = button({}, () => store.update({ view: name }), title);
    const panel = element("div", { id: `${name}-tool` });
    byId("views").append(store.bindPressed(tab, ({ view }) => view === name));
    store.watchFields(["view"], ({ view }) => {
      panel.hidden = view !== name;
      if (!show || panel.hidden || panel.isConnected) return;
      byId("tools").append(panel);
      show(player, panel);
    });
  }
}
