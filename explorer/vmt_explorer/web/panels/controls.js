/** The header, the buttons and the two fields that take a step and an agent. */

/** @import { Action } from "../state/actions.js" */
/** @import { Player } from "../state/player.js" */
/** @import { State } from "../state/store.js" */
import { button, byId, element, fill, onSubmit, showText } from "../dom.js";
import { counted, figure } from "../format.js";
import { ACTIONS } from "../state/actions.js";
import { parseAgent, parseStep } from "../state/address.js";
import { SPEEDS } from "../state/player.js";
import { tell } from "./message.js";

/** @param {Action} action */
function tipOf({ title, keys }) {
  return `${title} (${keys[0]})`;
}

/** @param {Player} player @param {Action} action @param {string} text */
function textButton(player, action, text) {
  return button({ class: "text", title: tipOf(action) }, () => action.run(player), text);
}

/** @param {Player} player @param {Action} action @param {string} icon */
function iconButton(player, action, icon) {
  const attributes = { "data-icon": icon, "aria-label": action.title, title: tipOf(action) };
  return button(attributes, () => action.run(player));
}

/** Make a button show whether what it does is on.
 * @param {Player} player @param {HTMLElement} made @param {(state: State) => boolean} isOn */
function toggle({ store }, made, isOn) {
  store.watch(
    (state) => [isOn(state)],
    (state) => made.setAttribute("aria-pressed", `${isOn(state)}`),
  );
  return made;
}

/** @param {Player} player */
export function showControls(player) {
  const overlays = iconButton(player, { ...ACTIONS.overlays, run() {} }, "layers");
  overlays.popoverTargetElement = byId("overlays");
  const looks = iconButton(player, { ...ACTIONS.looks, run() {} }, "palette");
  looks.popoverTargetElement = byId("looks");
  fill(
    byId("world-buttons"),
    iconButton(player, ACTIONS.zoomOut, "minus"),
    iconButton(player, ACTIONS.zoomIn, "plus"),
    iconButton(player, ACTIONS.fit, "fit"),
    looks,
    overlays,
  );
  fill(
    byId("page-buttons"),
    textButton(player, ACTIONS.copyLink, "Copy link"),
    iconButton(player, ACTIONS.theme, "theme"),
    iconButton(player, ACTIONS.help, "help"),
  );
  showHeader(player);
  showTransport(player);
  showCounter(player);
  showFinder(player);
}

/** @param {Player} player */
function showHeader({ run, store }) {
  showText(byId("seed"), run.seed && `seed ${run.seed}`);
  showText(byId("notice"), run.notice);
  showText(byId("excerpt"), run.excerpt);
  store.watch(
    ({ moment }) => [moment?.frame],
    ({ moment }) => {
      if (!moment) return;
      const { phase, counts, problem } = moment.frame;
      const trades = run.knows_trades ? ` · ${counted(counts.trades, "trade")} this step` : "";
      showText(byId("phase"), phase);
      byId("counts").textContent = problem ? "" : counted(counts.agents, "agent") + trades;
    },
  );
}

/** @param {Player} player */
function showTransport(player) {
  const { store } = player;
  const play = iconButton(player, ACTIONS.play, "play");
  play.id = "play";
  const speeds = SPEEDS.map((each) => element("option", { value: `${each}` }, `${each}×`));
  const speed = element(
    "select",
    { id: "speed", "aria-label": "Speed", title: "Speed (↑ ↓)" },
    ...speeds,
  );
  speed.addEventListener("change", () => store.update({ speed: Number(speed.value) }));
  fill(
    byId("transport"),
    iconButton(player, ACTIONS.first, "first"),
    iconButton(player, ACTIONS.back, "back"),
    play,
    iconButton(player, ACTIONS.forward, "forward"),
    iconButton(player, ACTIONS.last, "last"),
    speed,
    toggle(player, iconButton(player, ACTIONS.loop, "loop"), (state) => state.loop.length > 0),
    textButton(player, ACTIONS.nextEvent, "Next event"),
  );
  store.watch(
    (state) => [state.playing, state.speed],
    (state) => {
      play.dataset.icon = state.playing ? "pause" : "play";
      speed.value = `${state.speed}`;
    },
  );
}

/** @param {Player} player */
function showCounter(player) {
  const { first_step, last_step } = player.run;
  const field = /** @type {HTMLInputElement} */ (byId("step"));
  const show = () => {
    if (document.activeElement !== field) field.value = figure(player.shownStep);
  };
  field.style.width = `${figure(last_step).length + 2}ch`;
  byId("last-step").textContent = `/ ${figure(last_step)}`;
  player.store.watch(() => [player.shownStep], show);
  field.addEventListener("focus", () => field.select());
  field.addEventListener("blur", show);
  onSubmit(byId("counter"), () => {
    const step = parseStep(field.value) ?? NaN;
    if (step >= first_step && step <= last_step) player.visit(step);
    else tell(`Choose a step from ${figure(first_step)} to ${figure(last_step)}.`);
    byId("track").focus();
  });
}

/** @param {Player} player */
function showFinder(player) {
  const field = /** @type {HTMLInputElement} */ (byId("agent-id"));
  const close = textButton(player, ACTIONS.deselect, "Close");
  const follow = textButton(player, ACTIONS.follow, "Follow");
  byId("finder").append(
    toggle(player, follow, (state) => state.camera.follow),
    close,
  );
  player.store.watch(
    ({ agent }) => [agent],
    ({ agent }) => {
      follow.hidden = close.hidden = agent === null;
      byId("side").scrollTop = 0;
      const whole = player.run.is_economy ? "Economy" : "Model";
      byId("subject").textContent = agent === null ? whole : `Agent ${agent}`;
    },
  );
  onSubmit(byId("finder"), () => {
    const agent = parseAgent(field.value);
    if (agent === null)
      return tell("An agent’s id is a whole number. Show the ids with 4, or among the overlays.");
    player.store.update({ agent });
    field.value = "";
    byId("side").focus();
  });
}
