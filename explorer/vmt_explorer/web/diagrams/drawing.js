/** Lays out a diagram: its panes of charts, their legend, and the text under them. */

/** @import { Card, Chart, ClickAction, DisplayOptions, Drawing, Footnote, Pane } from "./types.js" */
import { element, heading, noticeParagraph, setChildren } from "../dom.js";
import { updateChildren } from "../panels/updates.js";
import { ChartView } from "./chart.js";
import { legendSwatch } from "./marks.js";

export class DrawingView {
  element = element("div", { class: "drawing" });
  /** @type {((drawing: Drawing, options: DisplayOptions) => void)[]} */
  #updaters = [];
  #layoutKey = "";
  #onClick;
  #linkFor;
  #onZoom;

  /** @param {(click: ClickAction, pane: number) => void} onClick
   * @param {(click: ClickAction) => string | null} linkFor Returns a button's URL, or null to
   *   hide it.
   * @param {(range: StepRange) => void} [onZoom] Called after a drag across a chart over time. */
  constructor(onClick, linkFor = () => null, onZoom) {
    this.#onZoom = onZoom;
    this.#onClick = onClick;
    this.#linkFor = linkFor;
  }

  /** @param {Drawing} drawing @param {DisplayOptions} options */
  show(drawing, options) {
    const layoutKey = JSON.stringify(drawing.panes.map(({ charts }) => charts.map((c) => c.shape)));
    if (layoutKey !== this.#layoutKey) this.#build(drawing);
    this.#layoutKey = layoutKey;
    for (const update of this.#updaters) update(drawing, options);
  }

  /** Create the elements once and reuse them at each step, so that clicks work during playback.
   * @param {Drawing} drawing */
  #build({ panes }) {
    const legendList = element("ul", { class: "legend" });
    const footnotes = element("div", { class: "footnotes" });
    this.#updaters = [
      ({ panes: all }, options) => {
        const large = all.flatMap(({ charts }) => charts).filter(({ shape }) => shape !== "small");
        updateChildren(legendList, ...legendItems(large, options));
        updateChildren(footnotes, ...all.flatMap((pane) => this.#buildText(pane, options)));
      },
    ];
    let count = 0;
    const built = panes.map(({ charts }, index) => {
      const name = element("h4");
      this.#updaters.push((drawing) => updateChildren(name, drawing.panes[index].name));
      const plots = charts.map(({ shape }) => this.#buildChart(shape, count++, index));
      return element("div", { class: "pane" }, name, ...plots);
    });
    this.element.dataset.shape = panes[0].charts[0]?.shape ?? "none";
    this.element.dataset.panes = `${panes.length}`;
    const about = element("div", { class: "annotations" }, legendList, footnotes);
    setChildren(this.element, element("div", { class: "panes" }, ...built), about);
  }

  /** @param {string} shape @param {number} index The chart's index, counted through all panes.
   * @param {number} pane */
  #buildChart(shape, index, pane) {
    const [head, legendList] = [element("div"), element("ul", { class: "legend" })];
    const view = new ChartView((click) => this.#onClick(click, pane), this.#onZoom);
    this.#updaters.push(({ panes }, options) => {
      const chart = panes.flatMap(({ charts }) => charts)[index];
      updateChildren(head, chart.title && heading(chart.title, chart.reading));
      if (shape === "small") updateChildren(legendList, ...legendItems([chart], options));
      const callouts = options.callouts?.filter((each) => each.chart === index);
      view.show(chart, { ...options, callouts });
    });
    return element("div", { class: "titled-chart" }, head, view.element, legendList);
  }

  /** @param {Pane} pane @param {DisplayOptions} options */
  #buildText({ name, words }, { theme }) {
    const all = words.map((each) =>
      "lines" in each ? buildCard(each, theme) : this.#buildFootnote(each),
    );
    return [name && words.length > 0 && element("h4", {}, name), ...all];
  }

  /** @param {Footnote} footnote */
  #buildFootnote({ text, button }) {
    const href = button && this.#linkFor(button.click);
    const content = href ? element("a", { href }, button.text) : text;
    return content && noticeParagraph(content);
  }
}

/** @param {Chart[]} charts @param {DisplayOptions} options */
function legendItems(charts, options) {
  const drawn = charts.flatMap(({ marks }) => marks).filter((m) => m.label && m.deltas.length);
  const byLabel = new Map(drawn.map((mark) => [mark.label, mark]));
  return [...byLabel].map(([label, mark]) => element("li", {}, legendSwatch(mark, options), label));
}

/** @param {Card} card @param {string} theme */
function buildCard({ title, color, reading, lines, changed }, theme) {
  const name = element("b", {}, title);
  name.style.color = color[theme];
  const value = element("b", changed ? { class: "gain" } : {}, reading);
  const rest = lines.map((line) => element("p", { class: "muted" }, line));
  const top = element("p", { class: "space-between" }, name, value);
  return element("div", { class: "fact-card" }, top, ...rest);
}
