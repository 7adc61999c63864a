/** The player that the served page and the shared file have in common. */

/** @import { Visit } from "./state/address.js" */
/** @import { Tool } from "./panels/views.js" */
/** @import { Source } from "./types.js" */
import { showControls } from "./panels/controls.js";
import { showBookmarks, showEconomy } from "./panels/economy.js";
import { showHelp, showOverlayMenu } from "./panels/help.js";
import { showInspector } from "./panels/inspector.js";
import { tellFailures } from "./panels/message.js";
import { showOmissions } from "./panels/omissions.js";
import { holdStillUnderPresses } from "./panels/presses.js";
import { showTimeline } from "./panels/timeline.js";
import { followAddress } from "./state/address.js";
import { keepFocus } from "./state/focus.js";
import { listenToKeys } from "./state/keys.js";
import { Player } from "./state/player.js";
import { Store, firstState } from "./state/store.js";
import { firstTheme } from "./state/theme.js";
import { showViews } from "./panels/views.js";
import { showLegend, showLooksMenu } from "./world/legend.js";
import { showWorld } from "./world/view.js";

/** What a page does once, however many players it goes on to start. */
export function preparePage() {
  document.documentElement.dataset.theme = firstTheme();
  tellFailures();
  keepFocus();
  holdStillUnderPresses();
}

/** @param {Source} source @param {Record<string, Tool>} tools The views besides the world.
 * @param {Visit} [visit] */
export function startPlayer(source, tools, visit = {}) {
  const store = new Store({ ...firstState(), ...visit.opening?.state });
  // This watcher comes first, since canvases read their colours from the document.
  store.watch(
    ({ theme, view }) => [theme, view],
    ({ theme, view }) => Object.assign(document.documentElement.dataset, { theme, view }),
  );
  const player = new Player(source, store, visit.place);
  followAddress(player, Object.keys(tools), visit);
  player.start();
  showControls(player);
  showWorld(player);
  showTimeline(player);
  showEconomy(player);
  showInspector(player);
  showBookmarks(player);
  showOmissions(player);
  showOverlayMenu(player);
  showLegend(player);
  showLooksMenu(player);
  showHelp();
  showViews(player, tools);
  listenToKeys(player);
  return player;
}
