/** The player that the served page and the shared file have in common. */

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
import { Store } from "./state/store.js";
import { firstTheme } from "./state/theme.js";
import { FITTED } from "./world/camera.js";
import { showLegend, showLooksMenu } from "./world/legend.js";
import { showWorld } from "./world/view.js";

/** @param {() => Promise<Source>} open @param {string[]} views Those besides the world. */
export async function startPlayer(open, views = []) {
  tellFailures();
  const store = new Store({
    position: 0,
    moment: null,
    missed: null,
    playing: false,
    reverse: false,
    speed: 1,
    loop: [],
    agent: null,
    view: "world",
    theme: firstTheme(),
    overlays: ["targets", "partners", "homes"],
    colorBy: null,
    sizeBy: null,
    camera: FITTED,
    findings: [],
  });
  // This watcher comes first, since canvases read their colours from the document.
  store.watch(
    ({ theme, view }) => [theme, view],
    ({ theme, view }) => Object.assign(document.documentElement.dataset, { theme, view }),
  );
  const player = new Player(await open(), store);
  followAddress(player, views);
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
  listenToKeys(player);
  keepFocus();
  holdStillUnderPresses();
  return player;
}
