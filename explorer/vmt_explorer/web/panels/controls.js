/** The page's header, its buttons, and the fields for typing a step or an agent id. */

/** @import { Action } from "../state/actions.js" */
import { button, byId, element, onSubmit, setChildren, showText } from "../dom.js";
import { agentHeading, formatCount, formatInteger } from "../format.js";
import { ACTIONS } from "../state/actions.js";
import { SPEEDS } from "../state/player.js";
import { parseAgent, parseStep } from "../state/url.js";
import { showMessage } from "./message.js";

/** @param {Action} action */
function tooltipOf({ title, keys }) {
  return `${title} (${keys[0]})`;
}

/** @param {Player} player @param {Action} action @param {string} text */
function textButton(player, action, text) {
  return button({ class: "text", title: tooltipOf(action) }, () => action.run(player), text);
}

/** @param {Player} player @param {Action} action @param {string} icon */
function iconButton(player, action, icon) {
  const attributes = { "data-icon": icon, "aria-label": action.title, title: tooltipOf(action) };
  return button(attributes, () => action.run(player));
}

/** @param {Player} player */
export function showControls(player) {
  const overlays = iconButton(player, { ...ACTIONS.overlays, run() {} }, "layers");
  overlays.popoverTargetElement = byId("overlays");
  const looks = iconButton(player, { ...ACTIONS.looks, run() {} }, "palette");
  looks.popoverTargetElement = byId("appearance-menu");
  setChildren(
    byId("world-buttons"),
    iconButton(player, ACTIONS.zoomOut, "minus"),
    iconButton(player, ACTIONS.zoomIn, "plus"),
    iconButton(player, ACTIONS.fit, "fit"),
    looks,
    overlays,
  );
  setChildren(
    byId("page-buttons"),
    textButton(player, ACTIONS.copyLink, "Copy link"),
    iconButton(player, ACTIONS.theme, "theme"),
    iconButton(player, ACTIONS.help, "help"),
  );
  showHeader(player);
  showPlaybackButtons(player);
  showStepField(player);
  showAgentField(player);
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
      const trades = run.knows_trades ? ` · ${formatCount(counts.trades, "trade")} this step` : "";
      showText(byId("phase"), phase);
      byId("counts").textContent = problem ? "" : formatCount(counts.agents, "agent") + trades;
    },
  );
}

/** @param {Player} player */
function showPlaybackButtons(player) {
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
  setChildren(
    byId("transport"),
    iconButton(player, ACTIONS.first, "first"),
    iconButton(player, ACTIONS.back, "back"),
    play,
    iconButton(player, ACTIONS.forward, "forward"),
    iconButton(player, ACTIONS.last, "last"),
    speed,
    store.bindPressed(iconButton(player, ACTIONS.loop, "loop"), (state) => state.loop.length > 0),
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
function showStepField(player) {
  const { first_step, last_step } = player.run;
  const field = /** @type {HTMLInputElement} */ (byId("step"));
  const show = () => {
    if (document.activeElement !== field) field.value = formatInteger(player.shownStep);
  };
  field.style.width = `${formatInteger(last_step).length + 2}ch`;
  byId("last-step").textContent = `/ ${formatInteger(last_step)}`;
  player.store.watch(() => [player.shownStep], show);
  field.addEventListener("focus", () => field.select());
  field.addEventListener("blur", show);
  onSubmit(byId("step-form"), () => {
    const step = parseStep(field.value) ?? NaN;
    if (step >= first_step && step <= last_step) player.pauseAt(step);
    else
      showMessage(
        `Choose a step from ${formatInteger(first_step)} to ${formatInteger(last_step)}.`,
      );
    byId("track").focus();
  });
}

/** @param {Player} player */
function showAgentField(player) {
  const field = /** @type {HTMLInputElement} */ (byId("agent-id"));
  const close = textButton(player, ACTIONS.deselect, "Close");
  const follow = textButton(player, ACTIONS.follow, "Follow");
  byId("agent-form").append(
    player.store.bindPressed(follow, (state) => state.camera.follow),
    close,
  );
  player.store.watch(
    ({ agent }) => [agent],
    ({ agent }) => {
      follow.hidden = close.hidden = agent === null;
      byId("side").scrollTop = 0;
      const whole = player.run.is_economy ? "Economy" : "Model";
      byId("subject").textContent = agent === null ? whole : agentHeading(player.run, agent);
    },
  );
  onSubmit(byId("agent-form"), () => {
    const agent = parseAgent(field.value);
    if (agent === null)
      return showMessage(
        "An agent’s id is a whole number. Show the ids with 4, or among the overlays.",
      );
    player.store.update({ agent });
    field.value = "";
    byId("side").focus();
  });
}
