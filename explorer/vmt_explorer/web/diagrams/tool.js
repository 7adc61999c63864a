/** The Diagrams tab: a menu of the run's diagrams, and the chosen one at the current step. */

/** @import { ClickAction, DiagramRequest, Drawing } from "./types.js" */
import { latestOnly } from "../data/requests.js";
import { button, byId, element, setChildren } from "../dom.js";
import { errorMessage, showMessage } from "../panels/message.js";
import { waitOver } from "../panels/waiting.js";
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
  const titleBar = element("p", { class: "diagram-title" }, title, stepLabel);
  const shown = element("div", { id: "shown-diagram" }, titleBar, view.element);
  const load = latestOnly(async (/** @type {DiagramRequest} */ request) => {
    try {
      const drawing = await waitOver(shown, "the diagram", player.source.diagram(request));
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
  setChildren(panel, bar, shown);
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
  const color = element("button", { id: "choose-looks", class: "text" }, "Choose what to show");
  color.popoverTargetElement = byId("appearance-menu");
  store.watchFields(["diagram"], ({ diagram }) => {
    const { name, title, agents, follows_color } = chosenDiagram(player);
    [menu.value, next.hidden, color.hidden] = [name, !agents, !follows_color];
    if (diagram !== null && diagram !== name)
      showMessage(`This run has no diagram “${diagram.slice(0, 20)}”, so it shows ${title}.`, 8);
  });
  return [menu, next, color];
}

/** @param {Player} player @param {ClickAction} click */
function applyClick(player, { step, agent }) {
  if (step !== null) player.pauseAt(step);
  if (agent !== null) player.store.update({ agent });
}

/** Return the link for a diagram's button, or null if it leads to a diagram that the page lacks.
 * @param {Player} player @param {ClickAction} click */
function linkFor({ run, store, shownStep }, { step, agent, diagram }) {
  const link = linkTo(step ?? shownStep, agent ?? store.state.agent);
  if (diagram === null) return link;
  return run.diagrams.some(({ name }) => name === diagram) ? `${link}&diagram=${diagram}` : null;
}
