/** Labels in the world: agents' names, quotes, stack counts, and the goods and gains of trades.
 *
 * Labels are laid out once per step, so that they do not jump while agents move. */

/** @import { Look, Trade } from "../types.js" */
/** @import { LabelPosition, LabelRequest, MovingBox, Rectangle } from "./placement.js" */
import { groupBy } from "../algorithms.js";
import { cssFont } from "../canvas.js";
import { formatInteger } from "../format.js";
import { agentRadius, selectionColor } from "./agents.js";
import { MARGIN_PIXELS, distance } from "./camera.js";
import { LabelPlacer, overlap, rectangleAround } from "./placement.js";
import { isSelectedTrade, tradeArc } from "./trades.js";

/** Text on a rounded background, in two theme colours, with a sprite if it has a `good`.
 * @typedef {{text: string, color: string, fill: string, good?: Look}} Badge */

/** @typedef {Badge & LabelRequest & LabelPosition & {id: string}} Label */

export const LABEL_FONT = cssFont(12);
const LABEL_HEIGHT = 19;
/** How far inside the canvas's edge labels stay. */
const INSET_PIXELS = MARGIN_PIXELS - 4;
/** The area needed per count on small agents. Without a limit, counts would hide them. */
const SQUARE_PIXELS_PER_COUNT = 5000;
const [UP, DOWN, UP_RIGHT] = [-Math.PI / 2, Math.PI / 2, -Math.PI / 4];

/** The labels of one step. Add the most important first: a label with no room is left out. */
export class StepLabels {
  /** @type {Label[]} */
  labels = [];
  /** The trades that were given labels. @type {Trade[]} */
  trades = [];
  /** @type {Rectangle[]} */
  #tradeAreas = [];
  /** @type {Map<string, MovingBox>} */
  #boxes = new Map();
  #end;
  #placer;
  #isSlide;

  /** @param {WorldScene} start @param {WorldScene} end The world at each end of the step.
   * @param {boolean} isSlide Whether the world is that of a lesson's scene. */
  constructor(start, end, isSlide) {
    this.#isSlide = isSlide;
    const { view, rules, encoding, moment } = (this.#end = end);
    const obstacles = [];
    for (const [id, last] of end.tokens) {
      const first = start.tokens.get(id) ?? last;
      const radius = Math.max(agentRadius(end, id, first), agentRadius(end, id, last));
      const half = { x: radius, y: radius };
      const origin = view.spotAt(start.view.pixel(first));
      const [to, from] = view.segment(last, origin);
      const [exitFrom, exitTo] = view.segment(origin, last);
      const reach = 2 * end.size + distance(from, to);
      if (!view.isInView(to, reach) && !view.isInView(exitTo, reach)) continue;
      this.#boxes.set(id, { from, to, half });
      // A label may lie on the ground, and so on the agents that are drawn as tiles.
      if (!encoding.isTile(moment.frame, last.row)) obstacles.push({ from, to, half });
      // An agent that crosses the edge of a torus is also seen leaving on the other side.
      if (distance(exitTo, to) > 1) obstacles.push({ from: exitFrom, to: exitTo, half });
    }
    this.#placer = new LabelPlacer(obstacles, insetRectangle(end, INSET_PIXELS), rules.labels);
  }

  /** Give each trade all of its labels or none. @param {Trade[]} trades */
  addTrades(trades) {
    const { size, rules } = this.#end;
    const diameter = Math.floor(Math.max(size, 18));
    const half = { x: diameter / 2 + 42, y: diameter / 2 + 26 };
    for (const trade of trades.slice(0, 4 * rules.labels.max_trades)) {
      const { from, to } = tradeArc(this.#end, trade.agents, 0);
      const area = rectangleAround([from, to], half);
      // Trades that are close together would tangle their arrows.
      const isTangled = this.#tradeAreas.some((other) => overlap(area, other));
      if (isTangled || this.trades.length === rules.labels.max_trades) continue;
      const counts = [this.labels.length, this.#placer.reserved.length];
      if (this.#addGoodsAndGains(trade)) {
        this.trades.push(trade);
        this.#tradeAreas.push(area);
      } else [this.labels.length, this.#placer.reserved.length] = counts;
    }
  }

  /** @param {Record<string, string>} names */
  addSelectedNames(names) {
    const { selection, drawsDots, view, tokens, isVisible } = this.#end;
    const placer = this.#placer;
    const ground = insetRectangle(this.#end, MARGIN_PIXELS);
    ground.low = { x: Math.max(view.left, ground.low.x), y: Math.max(view.top, ground.low.y) };
    ground.high = { x: view.box.width - ground.low.x, y: view.box.height - ground.low.y };
    // Among dots, a search for room is slow and seldom finds any, so it comes last.
    const place = (/** @type {LabelRequest} */ request) =>
      (drawsDots ? placer.placeAtFirstChoice(request) : placer.placeNearby(request)) ??
      placer.placeInMargin(request, ground) ??
      placer.placeNearby(request);
    for (const id of selection) {
      const token = tokens.get(id);
      if (!token || !isVisible(token)) continue;
      const traders = this.trades.flatMap(({ agents }) => (agents.includes(id) ? agents : []));
      const other = [...traders, ...selection].find((each) => each !== id && tokens.has(each));
      const angle = other ? tradeArc(this.#end, [id, other], 0).angle + Math.PI : DOWN;
      const fill = selectionColor(this.#end, id);
      const badge = { text: names[id] ?? id, color: "background", fill };
      this.#add(id, badge, { angle, important: !drawsDots }, place);
    }
  }

  /** @param {import("./connections.js").LinkLabel[]} names */
  addLinkNames(names) {
    for (const { row, text, color } of names) {
      const badge = { text, color: "background", fill: color };
      this.#add(this.#end.moment.frame.agents.id[row], badge, { angle: UP, important: true });
    }
  }

  /** Label each stack of agents with its count. Of small agents, only the largest stacks
   * get one. */
  addStackCounts() {
    const { tokens, isVisible, drawsDots, size, view, rules } = this.#end;
    const placer = this.#placer;
    const stacked = [...tokens].filter(([, token]) => token.stackSize > 1 && isVisible(token));
    const stacks = groupBy(stacked.reverse(), ([, { x, y }]) => `${x} ${y}`);
    if (drawsDots || size < rules.labels.min_counted_token) {
      const area = Math.min(view.width, view.box.width) * Math.min(view.height, view.box.height);
      const isCrowd = tokens.size > rules.labels.max_names;
      stacks.sort((a, b) => b.length - a.length);
      stacks.splice(isCrowd ? 0 : Math.ceil(area / SQUARE_PIXELS_PER_COUNT));
    }
    const place = (/** @type {LabelRequest} */ request) =>
      placer.placeNearby(request) ??
      placer.placeOnStack(request) ??
      placer.placeNearby({ ...request, important: true });
    for (const [id, { stackSize }] of stacks.map((stack) => stack[stack.length - 1])) {
      const badge = { text: `×${formatInteger(stackSize)}`, color: "background", fill: "text" };
      this.#add(id, badge, { angle: UP_RIGHT }, place);
    }
  }

  /** Add what agents call out, such as "bid 98", above them. On a slide, faces tell the states,
   * and a quote with no room above its agent is left out. */
  addQuotes() {
    const { moment, tokens, isVisible, encoding } = this.#end;
    const [placer, isSlide] = [this.#placer, this.#isSlide];
    const place = (/** @type {LabelRequest} */ request) =>
      isSlide ? placer.placeAtFirstChoice(request) : placer.placeNearby(request);
    for (const { row, text, color, is_state } of moment.frame.looks.calls) {
      if (isSlide && is_state && encoding.looks.has_faces) continue;
      const id = moment.frame.agents.id[row];
      const token = tokens.get(id);
      if (token?.stackSize !== 1 || !isVisible(token)) continue;
      this.#add(id, { text, color, fill: "raised" }, { angle: UP }, place);
    }
  }

  /** Name each agent that is neither selected nor in a stack, unless too many are in view. In fast
   * playback a name gets its first choice or nothing, or it would circle its agent.
   * @param {Record<string, string>} names @param {boolean} isFast */
  addNames(names, isFast) {
    const { tokens, selection, isVisible, rules } = this.#end;
    const visible = [...tokens].filter(([, token]) => isVisible(token));
    if (visible.length > rules.labels.max_names) return;
    const place = isFast ? this.#placer.placeAtFirstChoice.bind(this.#placer) : undefined;
    for (const [id, { stackSize }] of visible) {
      if (stackSize > 1 || selection.includes(id)) continue;
      this.#add(
        id,
        { text: names[id] ?? id, color: "text", fill: "raised" },
        { angle: DOWN },
        place,
      );
    }
  }

  /** Add what each trader gives and gains, and return whether it all fitted.
   * @param {Trade} trade */
  #addGoodsAndGains(trade) {
    const { moment, drawsDots, rules } = this.#end;
    const { agents, gave, quantities, gains } = trade;
    const important = !drawsDots && isSelectedTrade(this.#end, trade);
    const arcs = [0, 1].map((side) => tradeArc(this.#end, agents, side));
    const goodsFit = arcs.every(({ angle, offset }, side) => {
      const good = moment.page.goods[gave[side]];
      const badge = { text: quantities[side] ?? "", color: "text", fill: "panel", good };
      const point = offset(rules.arc.label_at);
      return this.#add(agents[side], badge, { angle: angle + UP, point, important });
    });
    if (!goodsFit) return false;
    arcs.forEach(({ offset }, side) => {
      const arrowhead = offset(rules.arc.points[rules.arc.points.length - 1]);
      const box = this.#boxes.get(agents[side]);
      if (box) this.#placer.reserve(box, arrowhead, { x: 5, y: 5 });
    });
    // Two people's gains in utility cannot be compared, so a slide shows only gains in money.
    if (this.#isSlide && !this.#end.encoding.looks.has_gains_in_money) return true;
    return gains.every((text, side) => {
      if (text === null) return true;
      const badge = { text, color: "panel", fill: text.startsWith("−") ? "warning" : "gain" };
      return this.#add(agents[side], badge, { angle: arcs[side].angle + Math.PI, important });
    });
  }

  /** Place a label near an agent, and return whether it fitted.
   * @param {string} id @param {Badge} badge
   * @param {Omit<LabelRequest, "agent" | "half">} preferences
   * @param {(request: LabelRequest) => LabelPosition | null} place */
  #add(id, badge, preferences, place = (request) => this.#placer.placeNearby(request)) {
    const agent = this.#boxes.get(id);
    if (!agent) return false;
    const { ctx } = this.#end;
    ctx.font = LABEL_FONT;
    const width =
      Math.round(ctx.measureText(badge.text).width) + (badge.good && badge.text ? 26 : 12);
    const half = { x: Math.max(width, LABEL_HEIGHT) / 2, y: LABEL_HEIGHT / 2 };
    const request = { ...preferences, agent, half };
    const position = place(request);
    if (position) this.labels.push({ id, ...badge, ...request, ...position });
    return position !== null;
  }
}

/** @param {WorldScene} scene @param {number} inset @returns {Rectangle} */
function insetRectangle({ view: { box } }, inset) {
  return { low: { x: inset, y: inset }, high: { x: box.width - inset, y: box.height - inset } };
}
