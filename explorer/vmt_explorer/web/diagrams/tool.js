/** The Diagrams tab: a choice of those that suit the run, which follows the playhead. */

/** @import { Player } from "../state/player.js" */
/** @import { Click, Wanted } from "./types.js" */
import { latestOnly } from "../data/requests.js";
import { button, element, fill } from "../dom.js";
import { messageOf } from "../panels/message.js";
import { ACTIONS } from "../state/actions.js";
import { linkTo } from "../state/address.js";
import { DrawingView } from "./drawing.js";
import { stepOf } from "./reels.js";

export const DIAGRAMS_TOOL = { diagrams: { title: "Diagrams", show: showDiagrams } };

/** @param {Player} player @param {HTMLElement} panel */
function showDiagrams(player, panel) {
  const { store, run } = player;
  const [title, when] = [element("b"), element("span", { id: "diagram-step" })];
  const view = new DrawingView(
    (click) => follow(player, click),
    (click) => linkFor(player, click),
  );
  const bar = element("div", { class: "buttons" }, ...choices(player));
  fill(panel, bar, element("p", { class: "diagram-title" }, title, when), view.element);
  const load = latestOnly(async (/** @type {Wanted} */ wanted) => {
    try {
      const drawing = await player.source.diagram(wanted);
      const { theme, agent } = store.state;
      title.textContent = drawing.panes[0].title;
      when.textContent = stepOf(drawing, wanted.step);
      when.classList.toggle("loss", drawing.step !== wanted.step);
      view.element.hidden = false;
      view.show(drawing, { theme, agent, looks: run.looks });
    } catch (error) {
      [title.textContent, when.textContent, view.element.hidden] = [messageOf(error), "", true];
    }
  });
  store.watch(
    (s) => [s.moment?.frame, s.diagram, s.agent, s.colorBy, s.theme, s.view],
    ({ moment, agent, colorBy, view: shown }) => {
      if (!moment || shown !== "diagrams") return;
      const { name, agents, follows_colour } = chosen(player);
      const isKnown = follows_colour && run.looks.colours.some((each) => each.name === colorBy);
      const about = { agent: agents === 0 ? null : agent, color_by: isKnown ? colorBy : null };
      load({ name, step: moment.frame.step, ...about });
    },
  );
}

/** @param {Player} player */
function chosen({ run, store }) {
  return run.diagrams.find(({ name }) => name === store.state.diagram) ?? run.diagrams[0];
}

/** @param {Player} player */
function choices(player) {
  const { store, run } = player;
  const options = run.diagrams.map(({ name, title, about }) =>
    element("option", { value: name, title: about }, title),
  );
  const menu = element("select", { id: "diagram", "aria-label": "Diagram" }, ...options);
  menu.addEventListener("change", () => store.update({ diagram: menu.value }));
  const next = button({ class: "text" }, () => ACTIONS.nextAgent.run(player), "Next agent");
  const colour = button({ class: "text" }, () => ACTIONS.looks.run(player), "Choose what to show");
  store.watch(
    ({ diagram }) => [diagram],
    () => {
      const { name, agents, follows_colour } = chosen(player);
      [menu.value, next.hidden, colour.hidden] = [name, !agents, !follows_colour];
    },
  );
  return [menu, next, colour];
}

/** @param {Player} player @param {Click} click */
function follow(player, { step, agent }) {
  if (step !== null) player.visit(step);
  if (agent !== null) player.store.update({ agent });
}

/** @param {Player} player @param {Click} click */
function linkFor(player, { step, agent, diagram }) {
  const link = linkTo(step ?? player.shownStep, agent ?? player.store.state.agent, "diagrams");
  return `${link}&diagram=${diagram ?? chosen(player).name}`;
}
