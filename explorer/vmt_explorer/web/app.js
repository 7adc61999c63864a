/** Starts the player, which the explorer's page and shared files have in common. */

/** @import { PlayerStart } from "./state/url.js" */
/** @import { Tool } from "./panels/tabs.js" */
import { byId } from "./dom.js";
import { showControls } from "./panels/controls.js";
import { showBookmarks, showEconomy } from "./panels/economy.js";
import { showHelp, showOverlayMenu } from "./panels/help.js";
import { showInspector } from "./panels/inspector.js";
import { showUnhandledErrors } from "./panels/message.js";
import { showOmissions } from "./panels/omissions.js";
import { showTabs } from "./panels/tabs.js";
import { showTimeline } from "./panels/timeline.js";
import { postponeUpdatesDuringClicks } from "./panels/updates.js";
import { waitOver } from "./panels/waiting.js";
import { manageFocus } from "./state/focus.js";
import { listenToKeys } from "./state/keys.js";
import { Player } from "./state/player.js";
import { Store, initialState } from "./state/store.js";
import { initialTheme } from "./state/theme.js";
import { syncWithUrl } from "./state/url.js";
import { showColorAndSizeMenu, showLegend } from "./world/legend.js";
import { showWorld } from "./world/view.js";

/** Set up the theme and global listeners. Call once per page, however many players it starts. */
export function initializePage() {
  document.documentElement.dataset.theme = initialTheme();
  showUnhandledErrors();
  manageFocus();
  postponeUpdatesDuringClicks();
}

/** @param {DataSource} source @param {Record<string, Tool>} tools The tabs other than World.
 * @param {PlayerStart} [start] */
export function startPlayer(source, tools, start = {}) {
  const store = new Store({ ...initialState(), ...start.opening?.state });
  // This watcher comes first, since canvases read their colours from the document.
  store.watchFields(["theme", "view"], ({ theme, view }) =>
    Object.assign(document.documentElement.dataset, { theme, view }),
  );
  const player = new Player(source, store, start.urlParameters);
  syncWithUrl(player, Object.keys(tools), start.opening);
  player.start((loading) => waitOver(byId("stage"), "this step", loading));
  showControls(player);
  showWorld(player, /** @type {HTMLCanvasElement} */ (byId("scene")), byId("problem"));
  showTimeline(player);
  showEconomy(player);
  showInspector(player);
  showBookmarks(player);
  showOmissions(player);
  showOverlayMenu(player);
  showLegend(player);
  showColorAndSizeMenu(player);
  showHelp();
  showTabs(player, tools);
  listenToKeys(player);
  return player;
}
