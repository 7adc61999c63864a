/** The table of user actions, from which the keys, button tooltips and help are made. */

import { clamp } from "../algorithms.js";
import { byId } from "../dom.js";
import { copyAddress } from "../panels/copying.js";
import { showMessage } from "../panels/message.js";
import { FIT_WORLD_CAMERA, zoomCamera } from "../world/camera.js";
import { HEAT_MAPS } from "../world/history.js";
import { switchTheme } from "./theme.js";
import { writeUrl } from "./url.js";

/** @typedef {{keys: string[], title: string, run: (player: Player) => unknown}} Action */

/** @param {string[]} keys @param {string} title @param {Action["run"]} run @returns {Action} */
const action = (keys, title, run) => ({ keys, title, run });

/** @param {string} key @param {string} name @param {string} title */
const overlayAction = (key, name, title) => ({
  ...action([key], title, (p) => toggleOverlay(p, name)),
  overlays: [name],
});

export const ACTION_GROUPS = {
  Play: {
    play: action(["Space"], "Play or pause", (p) =>
      p.store.state.playing ? p.pause() : p.play(false),
    ),
    reverse: action(["R"], "Play in reverse", (p) =>
      p.store.state.playing && p.store.state.reverse ? p.pause() : p.play(true),
    ),
    forward: action(["→", "."], "One step on", (p) => p.stepBy(1)),
    back: action(["←", ","], "One step back", (p) => p.stepBy(-1)),
    forwardTen: action(["Shift+→", ">"], "Ten steps on", (p) => p.stepBy(10)),
    backTen: action(["Shift+←", "<"], "Ten steps back", (p) => p.stepBy(-10)),
    faster: action(["↑", "]"], "Faster", (p) => p.changeSpeed(1)),
    slower: action(["↓", "["], "Slower", (p) => p.changeSpeed(-1)),
    normalSpeed: action(["Backspace"], "Normal speed", (p) => p.store.update({ speed: 1 })),
    loop: action(["L"], "Loop: start, end, clear", (p) => p.setLoopPoint()),
  },
  Jump: {
    first: action(["Home"], "First step", (p) => p.pauseAt(p.run.first_step)),
    last: action(["End"], "Last step", (p) => p.pauseAt(p.run.last_step)),
    goTo: action(["G"], "Go to a step", () => byId("step").focus()),
    find: action(["/"], "Find by a condition", focusSearch),
    nextEvent: action(["N"], "Next match, trade or event", (p) => goToEvent(p, false)),
    previousEvent: action(["Shift+N"], "Previous match or event", (p) => goToEvent(p, true)),
    nextMark: action(["PgDn"], "Next bookmark or phase", (p) => goToBookmarkOrPhase(p, 1)),
    previousMark: action(["PgUp"], "Previous bookmark or phase", (p) => goToBookmarkOrPhase(p, -1)),
    copyLink: action(["K"], "Copy a link to this moment", copyLink),
  },
  Look: {
    nextAgent: action(["A"], "Select the next agent", (p) => selectAdjacentAgent(p, 1)),
    previousAgent: action(["Shift+A"], "Select the previous agent", (p) =>
      selectAdjacentAgent(p, -1),
    ),
    deselect: action(["Esc"], "Select none, or end a search", deselect),
    follow: action(["C"], "Follow the selected agent", toggleFollowing),
    zoomIn: action(["+", "="], "Zoom in", (p) => zoomBy(p, 1.4)),
    zoomOut: action(["-"], "Zoom out", (p) => zoomBy(p, 1 / 1.4)),
    fit: action(["0"], "Fit the world", (p) => p.store.update({ camera: FIT_WORLD_CAMERA })),
    overlays: action(["O"], "Choose overlays", () => toggleMenu("overlays")),
    looks: action(["M"], "Colour, size and axes…", () => toggleMenu("appearance-menu")),
    theme: action(["T"], "Light or dark theme", (p) => switchTheme(p.store)),
    help: action(["?"], "Help", () => /** @type {HTMLDialogElement} */ (byId("help")).showModal()),
  },
  Overlays: {
    targets: overlayAction("1", "targets", "Targets"),
    partners: overlayAction("2", "partners", "Partner links"),
    trails: overlayAction("3", "trails", "Trails"),
    ids: overlayAction("4", "ids", "Ids"),
    homes: overlayAction("5", "homes", "Homes"),
    sight: overlayAction("6", "sight", "Selected agent’s sight"),
    heat: { ...action(["7"], "Heat map: visits, trades", showNextHeatMap), overlays: HEAT_MAPS },
    network: overlayAction("8", "network", "Trade network"),
    links: overlayAction("I", "links", "All links"),
    payments: overlayAction("Y", "payments", "Payments"),
  },
};

/** @type {Record<string, Action>} */
export const ACTIONS = Object.assign({}, ...Object.values(ACTION_GROUPS));

/** @param {string} id */
function toggleMenu(id) {
  const first = byId(id).querySelector("select, button");
  if (byId(id).togglePopover() && first instanceof HTMLElement) first.focus();
}

/** @param {Player} player @param {boolean} backwards */
async function goToEvent(player, backwards) {
  const { agent, search } = player.store.state;
  if (search) return goToMatch(player, search.ranges, player.step, backwards);
  const { step, none } = await player.source.event(player.step, agent, backwards);
  if (step === null) showMessage(none ?? "");
  else player.pauseAt(step);
}

/** Go to the nearest step after `step`, or before it, that lies in one of these ranges.
 * @param {Player} player @param {number[][]} ranges @param {number} step
 * @param {boolean} backwards */
export function goToMatch(player, ranges, step, backwards) {
  const range = backwards
    ? ranges.findLast(([first]) => first < step)
    : ranges.find(([, last]) => last > step);
  if (range) player.pauseAt(clamp(step + (backwards ? -1 : 1), range[0], range[1]));
  else showMessage(`There is no ${backwards ? "earlier" : "later"} match.`);
}

/** @param {Player} player */
function deselect({ store }) {
  if (store.state.agent === null) /** @type {HTMLFormElement} */ (byId("search")).reset();
  store.update({ agent: null });
}

function focusSearch() {
  if (byId("search").hidden) showMessage("A search needs the run itself, in vmt-explorer.");
  else /** @type {HTMLInputElement} */ (byId("condition")).select();
  byId("condition").focus();
}

/** @param {Player} player @param {number} direction */
function goToBookmarkOrPhase(player, direction) {
  const { run, steps } = player;
  const ahead = [...run.bookmarks, ...run.phases]
    .map((mark) => steps.stepAt(steps.indexOf(mark.step)))
    .filter((step) => (step - player.step) * direction > 0)
    .sort((a, b) => (a - b) * direction);
  if (ahead.length) player.pauseAt(ahead[0]);
  else showMessage(`There is no ${direction < 0 ? "earlier" : "later"} bookmark or phase.`);
}

/** @param {Player} player */
function copyLink(player) {
  writeUrl(player);
  return copyAddress("this moment");
}

/** @param {Player} player @param {number} direction */
function selectAdjacentAgent({ store }, direction) {
  const { matching, moment } = store.state;
  const ids = matching?.size ? [...matching] : (moment?.frame.agents.id ?? []);
  const row = ids.indexOf(store.state.agent ?? "");
  const next = row < 0 ? Math.min(direction, 0) : row + direction;
  store.update({ agent: ids.at(next % ids.length) ?? null });
}

/** @param {Player} player */
function toggleFollowing({ store }) {
  const { camera, agent } = store.state;
  if (agent === null && !camera.follow) return showMessage("Select an agent to follow.");
  const zoom = camera.follow ? camera.zoom : Math.max(camera.zoom, 2);
  store.update({ camera: { ...camera, zoom, follow: !camera.follow } });
}

/** @param {Player} player @param {number} factor */
function zoomBy({ store, run }, factor) {
  store.update({ camera: zoomCamera(store.state.camera, factor, run.world) });
}

/** @param {Player} player @param {string} name */
function toggleOverlay({ store }, name) {
  const { overlays } = store.state;
  const others = overlays.filter((each) => each !== name);
  store.update({ overlays: overlays.includes(name) ? others : [...others, name] });
}

/** Switch from no heat map to that of visits, then that of trades, and back.
 * @param {Player} player */
function showNextHeatMap({ store, run }) {
  if (run.world.is_invented)
    return showMessage("A heat map needs the agents’ own positions, and these are not.");
  const { overlays } = store.state;
  const next = HEAT_MAPS[HEAT_MAPS.findIndex((name) => overlays.includes(name)) + 1] ?? [];
  store.update({ overlays: overlays.filter((name) => !HEAT_MAPS.includes(name)).concat(next) });
}
