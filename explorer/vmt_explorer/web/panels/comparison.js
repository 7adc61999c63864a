/** A shared page of two runs: their worlds side by side, and the details of one at a time. */

/** @import { Opening } from "../state/url.js" */
import { byId, element } from "../dom.js";
import { formatInteger } from "../format.js";
import { shortcutKey } from "../state/keys.js";
import { Player } from "../state/player.js";
import { Store, initialState } from "../state/store.js";
import { urlParameters } from "../state/url.js";
import { showWorld } from "../world/view.js";
import { RunSwitcher } from "./run_switcher.js";

/** @type {(keyof ViewState)[]} */
const MIRRORED_FIELDS = ["agent", "overlays", "theme", "colorBy", "sizeBy", "playing", "speed"];

/** @param {DataSource[]} sources
 * @param {{names: string[], summary: string | null, opening?: Opening}} page */
export function showComparison(sources, { names, summary, opening }) {
  const switcher = new RunSwitcher(sources, names, {
    onStart(player, run) {
      const other = 1 - run;
      const select = (/** @type {string} */ agent) => switcher.switchTo(other, { agent });
      const world = buildOtherWorld(player, sources[other], names[other], select);
      byId("stage").firstElementChild?.prepend(element("h4", {}, names[run]));
      byId("stage")[run ? "prepend" : "append"](world);
      if (summary) byId("economy").prepend(element("p", { id: "summary" }, summary));
    },
  });
  const runInUrl = () => Math.max(switcher.runIn(urlParameters()), 0);
  switcher.start({ run: runInUrl(), ...opening });
  addEventListener("popstate", () => {
    if (runInUrl() !== switcher.run) switcher.start({ run: runInUrl() });
  });
  addEventListener("keydown", (event) => {
    if (shortcutKey(event) === "F" && !event.repeat) switcher.switchToNext();
  });
}

/** Create the world of another run, which keeps to the step and the view of `leader`.
 * @param {Player} leader @param {DataSource} source @param {string} name
 * @param {(agent: string) => void} onSelect */
function buildOtherWorld(leader, source, name, onSelect) {
  const player = new Player(source, new Store(initialState()));
  const { store, steps } = player;
  const [title, canvas] = [element("h4"), element("canvas", { role: "img" })];
  const problem = element("p", { class: "alert", hidden: "" });
  leader.signal.addEventListener("abort", () => player.stop());
  leader.store.watchFields(MIRRORED_FIELDS, (state) =>
    store.update(Object.fromEntries(MIRRORED_FIELDS.map((field) => [field, state[field]]))),
  );
  leader.store.watchFields(["camera"], ({ camera }) => store.update({ camera: { ...camera } }));
  leader.store.watchFields(["moment"], ({ moment }) => {
    const index = steps.indexOf(leader.shownStep);
    const step = steps.stepAt(index);
    const remaining = moment && step === leader.shownStep ? 1 - moment.progress : 0;
    title.textContent =
      step === leader.shownStep ? name : `${name}, at step ${formatInteger(step)}`;
    store.update({ position: Math.max(index - remaining, 0) });
  });
  player.start();
  showWorld(player, canvas, problem, (changes) =>
    changes.agent ? onSelect(changes.agent) : leader.store.update(changes),
  );
  return element("div", { class: "world-view other" }, title, canvas, problem);
}
