/** The page's header, its buttons, and the fields for typing a step or an agent id. */

import { describeTime } from "../diagrams/clock.js";
import { byId, element, onSubmit, showText } from "../dom.js";
import { agentHeading, formatCount, formatInteger } from "../format.js";
import { ACTIONS } from "../state/actions.js";
import { SPEEDS } from "../state/player.js";
import { isInNotebook, parseAgent, parseStep } from "../state/url.js";
import { errorMessage, showMessage } from "./message.js";

/** A typed step is shown after this pause, because a phone's keypad may have no Enter. */
const TYPING_PAUSE_MILLISECONDS = 600;

/** @param {Player} player */
export function showControls(player) {
  for (const button of document.querySelectorAll("button")) {
    const action = ACTIONS[button.dataset.action ?? ""];
    if (!action) continue;
    button.title = `${action.title} (${action.keys[0]})`;
    if (button.dataset.icon) button.setAttribute("aria-label", action.title);
    if (!button.popoverTargetElement) button.addEventListener("click", () => action.run(player));
  }
  byId("copy-link").hidden = isInNotebook();
  player.store.bindPressed(byId("loop"), ({ loop }) => loop.length > 0);
  player.store.bindPressed(byId("follow"), ({ camera }) => camera.follow);
  showHeader(player);
  showPlayingAndSpeed(player);
  showStepField(player);
  showAgentField(player);
}

/** @param {Player} player */
function showHeader({ run, store }) {
  showText(byId("seed"), run.seed && `seed ${run.seed}`);
  showText(byId("notice"), run.notice);
  showText(byId("excerpt"), run.excerpt);
  store.watchFrames([], ({ frame: { step, phase, counts, problem } }) => {
    const trades = run.knows_trades ? ` · ${formatCount(counts.trades, "trade")} this step` : "";
    showText(byId("phase"), phase);
    const facts = [describeTime(run.clock, step), formatCount(counts.agents, "agent") + trades];
    byId("counts").textContent = problem ? "" : facts.filter(Boolean).join(" · ");
  });
}

/** @param {Player} player */
function showPlayingAndSpeed({ store }) {
  const menu = /** @type {HTMLSelectElement} */ (byId("speed"));
  menu.append(...SPEEDS.map((each) => element("option", { value: `${each}` }, `${each}×`)));
  menu.addEventListener("change", () => store.update({ speed: Number(menu.value) }));
  store.watchFields(["playing", "speed"], ({ playing, speed }) => {
    byId("play").dataset.icon = playing ? "pause" : "play";
    menu.value = `${speed}`;
  });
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
  onTyped(field, (isFinal) => {
    const step = parseStep(field.value) ?? NaN;
    const range = `${formatInteger(first_step)} to ${formatInteger(last_step)}`;
    if (step >= first_step && step <= last_step) player.pauseAt(step);
    else if (isFinal) showMessage(`Choose a step from ${range}.`);
  });
  field.addEventListener("blur", show);
  onSubmit(byId("step-form"), () => byId("track").focus());
}

/** Call `apply` after a pause in typing, and with `isFinal` when the field is left. Esc cancels.
 * @param {HTMLInputElement} field @param {(isFinal: boolean) => void} apply */
function onTyped(field, apply) {
  let [timer, isEdited] = [0, false];
  const setEdited = (/** @type {boolean} */ value) => {
    clearTimeout(timer);
    isEdited = value;
    if (isEdited) timer = setTimeout(() => apply(false), TYPING_PAUSE_MILLISECONDS);
  };
  field.addEventListener("input", () => setEdited(field.value.trim() !== ""));
  field.addEventListener("keydown", ({ key }) => key === "Escape" && setEdited(false));
  field.addEventListener("blur", () => {
    if (isEdited) apply(true);
    setEdited(false);
  });
}

/** @param {Player} player */
function showAgentField(player) {
  const field = /** @type {HTMLInputElement} */ (byId("agent-id"));
  player.store.watchFields(["agent"], ({ agent }) => {
    byId("follow").hidden = byId("close").hidden = agent === null;
    byId("side").scrollTop = 0;
    const whole = player.run.is_economy ? "Economy" : "Model";
    byId("subject").textContent = agent === null ? whole : agentHeading(player.run, agent);
  });
  onSubmit(byId("agent-form"), () => byId("side").focus());
  onTyped(field, async (isFinal) => {
    if (!isFinal) return;
    let agent = parseAgent(field.value);
    try {
      const step = player.store.state.moment?.frame.step ?? player.run.first_step;
      agent = await player.source.findAgent(field.value.trim(), step);
    } catch (error) {
      if (agent === null) return showMessage(errorMessage(error));
    }
    player.store.update({ agent });
    field.value = "";
  });
}
