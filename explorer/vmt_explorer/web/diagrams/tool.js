/** The Diagrams tab: a menu of the run's diagrams, and the chosen one at the current step. */

/** @import { ClickAction, DiagramRequest, Drawing } from "./types.js" */
import { latestOnly } from "../data/requests.js";
import { button, element, setChildren } from "../dom.js";
import { errorMessage } from "../panels/message.js";
import { ACTIONS } from "../state/actions.js";
import { linkTo } from "../state/url.js";
import { DrawingView } from "./drawing.js";
import { describeStep } from "./prerendered.js";
import { StepZoom, magnifyChart } from "./zoom.js";

export const DIAGRAMS_TOOL = { diagrams: { title: "Diagrams", show: showDiagrams } };

/** @param {Player} player @param {HTMLElement} panel */
function showDiagrams(player, panel) {
  const { store, run } = player;
  const [title, stepLabel] = [element("b"), element("span", { id: "diagram-step" })];
  const view = new DrawingView(
    (click) => applyClick(player, click),
    (click) => linkFor(player, click),
    (range) => zoom.zoomTo(range),
  );
  const load = latestOnly(async (/** @type {DiagramRequest} */ request) => {
    try {
      const drawing = await player.source.diagram(request);
      const { theme, agent } = store.state;
      title.textContent = drawing.panes[0].title;
      stepLabel.textContent = describeStep(drawing, request.step);
      stepLabel.classList.toggle("warning", drawing.step !== request.step);
      view.element.hidden = false;
      zoom.buttons.hidden = !drawing.panes.some(({ charts }) => charts.some((c) => c.now !== null));
      view.show(applyClockAndZoom(drawing, run, zoom), { theme, agent, looks: run.looks });
    } catch (error) {
      title.textContent = errorMessage(error);
      stepLabel.textContent = "";
      view.element.hidden = true;
    }
  });
  const reload = () => {
    const { moment, agent, colorBy, view: tab } = store.state;
    if (!moment || tab !== "diagrams") return;
    const { name, agents, follows_color } = chosenDiagram(player);
    const isKnown = follows_color && run.looks.colors.some((each) => each.name === colorBy);
    const subject = { agent: agents === 0 ? null : agent, color_by: isKnown ? colorBy : null };
    load({ name, step: moment.frame.step, ...subject });
  };
  const zoom = new StepZoom(player, reload);
  zoom.buttons.hidden = true;
  const bar = element("div", { class: "buttons" }, ...buildControls(player), zoom.buttons);
  setChildren(panel, bar, element("p", { class: "diagram-title" }, title, stepLabel), view.element);
  store.watchFrames(["diagram", "agent", "colorBy", "theme", "view"], reload);
}

/** Give the charts over time the run's clock, by which a click finds its step, and magnify them.
 * @param {Drawing} drawing @param {RunOutline} run @param {StepZoom} zoom */
function applyClockAndZoom(drawing, { clock }, { isZoomed, range }) {
  const panes = drawing.panes.map((pane) => {
    const charts = pane.charts
      .map((chart) => ({ ...chart, axes: chart.axes.map((a) => (a.times ? { ...a, clock } : a)) }))
      .map((chart) => (isZoomed ? magnifyChart(chart, range, drawing.step) : chart));
    return { ...pane, charts };
  });
  return { ...drawing, panes };
}

/** @param {Player} player */
function chosenDiagram({ run, store }) {
  return run.diagrams.find(({ name }) => name === store.state.diagram) ?? run.diagrams[0];
}

/** @param {Player} player */
function buildControls(player) {
  const { store, run } = player;
  const options = run.diagrams.map(({ name, title, about }) =>
    element("option", { value: name, title: about }, title),
  );
  const menu = element("select", { id: "diagram", "aria-label": "Diagram" }, ...options);
  menu.addEventListener("change", () => store.update({ diagram: menu.value }));
  const next = button({ class: "text" }, () => ACTIONS.nextAgent.run(player), "Next agent");
  const color = button({ class: "text" }, () => ACTIONS.looks.run(player), "Choose what to show");
  store.watchFields(["diagram"], () => {
    const { name, agents, follows_color } = chosenDiagram(player);
    [menu.value, next.hidden, color.hidden] = [name, !agents, !follows_color];
  });
  return [menu, next, color];
}

/** @param {Player} player @param {ClickAction} click */
function applyClick(player, { step, agent }) {
  if (step !== null) player.pauseAt(step);
  if (agent !== null) player.store.update({ agent });
}

/** @param {Player} player @param {ClickAction} click */
function linkFor(player, { step, agent, diagram }) {
  const link = linkTo(step ?? player.shownStep, agent ?? player.store.state.agent, "diagrams");
  return `${link}&diagram=${diagram ?? chosenDiagram(player).name}`;
}
