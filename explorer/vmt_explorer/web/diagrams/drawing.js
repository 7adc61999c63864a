/** Any diagram's drawing, laid out: its charts, their legend and its words. */

/** @import { Card, Chart, Click, Drawing, Manner, Pane, Remark } from "./types.js" */
import { element, fill, heading } from "../dom.js";
import { refill } from "../panels/presses.js";
import { ChartView } from "./chart.js";
import { swatch } from "./marks.js";

export class DrawingView {
  element = element("div", { class: "drawing" });
  /** @type {((drawing: Drawing, manner: Manner) => void)[]} */
  #parts = [];
  #outline = "";
  #act;
  #linkFor;

  /** @param {(click: Click, pane: number) => void} act
   * @param {(click: Click) => string | null} linkFor An address, if buttons are to be shown. */
  constructor(act, linkFor = () => null) {
    this.#act = act;
    this.#linkFor = linkFor;
  }

  /** @param {Drawing} drawing @param {Manner} manner */
  show(drawing, manner) {
    const outline = JSON.stringify(drawing.panes.map(({ charts }) => charts.map((c) => c.shape)));
    if (outline !== this.#outline) this.#build(drawing);
    this.#outline = outline;
    for (const part of this.#parts) part(drawing, manner);
  }

  /** Elements stay from step to step, so that a click on one is not lost while the run plays.
   * @param {Drawing} drawing */
  #build({ panes }) {
    const [key, words] = [element("ul", { class: "key" }), element("div", { class: "words" })];
    this.#parts = [
      ({ panes: all }, manner) => {
        const large = all.flatMap(({ charts }) => charts).filter(({ shape }) => shape !== "small");
        refill(key, ...legend(large, manner));
        refill(words, ...all.flatMap((pane) => this.#words(pane, manner)));
      },
    ];
    let count = 0;
    const built = panes.map(({ charts }, rank) => {
      const name = element("h4");
      this.#parts.push((drawing) => refill(name, drawing.panes[rank].name));
      const plots = charts.map(({ shape }) => this.#plot(shape, count++, rank));
      return element("div", { class: "pane" }, name, ...plots);
    });
    this.element.dataset.shape = panes[0].charts[0]?.shape ?? "none";
    this.element.dataset.panes = `${panes.length}`;
    const about = element("div", { class: "about-it" }, key, words);
    fill(this.element, element("div", { class: "panes" }, ...built), about);
  }

  /** @param {string} shape @param {number} rank Among the charts of all panes.
   * @param {number} pane */
  #plot(shape, rank, pane) {
    const [head, key] = [element("div"), element("ul", { class: "key" })];
    const view = new ChartView((click) => this.#act(click, pane));
    this.#parts.push(({ panes }, manner) => {
      const chart = panes.flatMap(({ charts }) => charts)[rank];
      refill(head, chart.title && heading(chart.title, chart.reading));
      if (shape === "small") refill(key, ...legend([chart], manner));
      view.show(chart, { ...manner, pointers: manner.pointers?.filter((p) => p.chart === rank) });
    });
    return element("div", { class: "plotted" }, head, view.element, key);
  }

  /** @param {Pane} pane @param {Manner} manner */
  #words({ name, words }, { theme }) {
    const all = words.map((each) => ("lines" in each ? card(each, theme) : this.#remark(each)));
    return [name && words.length > 0 && element("h4", {}, name), ...all];
  }

  /** @param {Remark} remark */
  #remark({ text, button }) {
    const href = button && this.#linkFor(button.click);
    const said = href ? element("a", { href }, button.text) : text;
    return said && element("p", { class: "remark" }, said);
  }
}

/** @param {Chart[]} charts @param {Manner} manner */
function legend(charts, manner) {
  const drawn = charts.flatMap(({ marks }) => marks).filter((m) => m.label && m.moves.length);
  const named = new Map(drawn.map((mark) => [mark.label, mark]));
  return [...named].map(([label, mark]) => element("li", {}, swatch(mark, manner), label));
}

/** @param {Card} card @param {string} theme */
function card({ title, colour, reading, lines, changed }, theme) {
  const name = element("b", {}, title);
  name.style.color = colour[theme];
  const figure = element("b", changed ? { class: "gain" } : {}, reading);
  const rest = lines.map((line) => element("p", { class: "muted" }, line));
  return element(
    "div",
    { class: "facts" },
    element("p", { class: "spread" }, name, figure),
    ...rest,
  );
}
