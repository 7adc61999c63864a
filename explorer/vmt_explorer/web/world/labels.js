/** Labels in the world: agents' names, quotes, stack counts, and the goods and gains of trades.
 *
 * Labels are laid out once per step, so that they do not jump while agents move. */

/** @import { Look, Trade } from "../types.js" */
/** @import { Point } from "./camera.js" */
/** @import { LabelPosition, LabelRequest, MovingBox } from "./placement.js" */
/** @import { WorldScene } from "./scene.js" */
import { cssFont, themeColor } from "../canvas.js";
import { agentRadius } from "./agents.js";
import { distance } from "./camera.js";
import { LabelPlacer, addPoints } from "./placement.js";
import { drawDot, drawLine, drawSprite } from "./scene.js";
import { tradeArc, visibleTrades } from "./trades.js";

/** Text on a rounded background, in two theme colours, with a sprite if it has a `good`.
 * @typedef {{text: string, color: string, fill: string, good?: Look}} Badge */

/** @typedef {Badge & LabelRequest & LabelPosition & {id: string}} Label */

const LABEL_HALF_HEIGHT = 9.5;
/** The world area needed per stack count. Without a limit, counts would hide small agents. */
const SQUARE_PIXELS_PER_COUNT = 5000;
const MIN_TRADE_SPACING_PIXELS = 55;
const [DOWN, UP_RIGHT] = [Math.PI / 2, -Math.PI / 4];

/** Lays out one step's labels in order of importance, and drops any label that does not fit. */
export class StepLabels {
  /** @type {Label[]} */
  labels = [];
  /** The trades that were given labels. @type {Trade[]} */
  trades = [];
  /** @type {Map<string, MovingBox>} */
  #boxes = new Map();
  #endScene;
  #placer;

  /** @param {WorldScene} start @param {WorldScene} end @param {Record<string, string>} names
   * @param {boolean} namesAll Whether to label every agent with its name.
   * @param {boolean} namesSelected Whether to label the selected agent with its name. */
  constructor(start, end, names, namesAll, namesSelected) {
    const { view, rules, agent } = (this.#endScene = end);
    for (const [id, token] of end.tokens) {
      const first = start.tokens.get(id) ?? token;
      const radius = Math.max(agentRadius(end, id, first), agentRadius(end, id, token));
      const [from, to] = [start.view.pixel(first), view.pixel(token)];
      if (view.isInView(to, radius + distance(from, to))) {
        this.#boxes.set(id, { from, to, half: { x: radius, y: radius } });
      }
    }
    const panel = { x: view.box.width, y: view.box.height };
    this.#placer = new LabelPlacer([...this.#boxes.values()], panel, rules.labels);
    const trades = visibleTrades(end);
    const own = trades.filter(({ trade }) => trade.agents.includes(agent ?? ""));
    this.#addTrades(own);
    if (agent !== null && (namesSelected || namesAll))
      this.#addSelectedName(agent, names[agent] ?? agent);
    this.#addStackCounts();
    this.#addTrades(trades.slice(own.length));
    if (!end.drawsDots) this.#addQuotes();
    if (!namesAll || this.#boxes.size > rules.labels.max_names) return;
    for (const [id, { stackSize }] of end.tokens) {
      const badge = { text: names[id] ?? id, color: "text", fill: "raised" };
      if (id !== agent && stackSize === 1) this.#addLabel(id, badge, { angle: DOWN });
    }
  }

  /** Give each trade all of its labels or none, skipping trades whose arrows would overlap.
   * @param {ReturnType<typeof visibleTrades>} trades */
  #addTrades(trades) {
    const { size, rules } = this.#endScene;
    for (const { trade, ends } of trades.slice(0, 4 * rules.labels.max_trades)) {
      const busy = this.trades.flatMap(({ agents }) => agents.map((id) => this.#boxes.get(id)));
      const close = (/** @type {MovingBox | undefined} */ box) =>
        box && ends.some((end) => distance(box.to, end) < size + MIN_TRADE_SPACING_PIXELS);
      if (this.trades.length === rules.labels.max_trades || busy.some(close)) continue;
      const count = this.labels.length;
      if (this.#addTradeLabels(trade)) this.trades.push(trade);
      else this.labels.length = this.#placer.labels.length = count;
    }
  }

  /** @param {Trade} trade */
  #addTradeLabels(trade) {
    const { moment, agent, drawsDots } = this.#endScene;
    const important = !drawsDots && trade.agents.includes(agent ?? "");
    const arcs = [0, 1].map((side) => tradeArc(this.#endScene, trade, side));
    const goodsFit = arcs.every(({ angle, offset }, side) => {
      const good = moment.page.goods[trade.gave[side]];
      const badge = { text: trade.quantities[side] ?? "", color: "text", fill: "panel", good };
      const point = offset(this.#endScene.rules.arc.label_at);
      return this.#addLabel(trade.agents[side], badge, { angle: angle - DOWN, point, important });
    });
    const addGain = (/** @type {{angle: number}} */ { angle }, /** @type {number} */ side) => {
      const text = trade.gains[side];
      if (text === null) return true;
      const badge = { text, color: "panel", fill: text.startsWith("−") ? "warning" : "gain" };
      return this.#addLabel(trade.agents[side], badge, { angle: angle + Math.PI, important });
    };
    return goodsFit && arcs.every(addGain);
  }

  /** @param {string} id @param {string} text */
  #addSelectedName(id, text) {
    const trade = this.trades.find(({ agents }) => agents.includes(id));
    const angle = trade
      ? tradeArc(this.#endScene, trade, trade.agents.indexOf(id)).angle + Math.PI
      : DOWN;
    const badge = { text, color: "background", fill: "text" };
    this.#addLabel(id, badge, { angle, important: !this.#endScene.drawsDots }, (r) =>
      this.#placer.placeAtEdge(r),
    );
  }

  #addQuotes() {
    const { moment, tokens } = this.#endScene;
    for (const { row, text, color } of moment.frame.looks.calls) {
      const id = moment.frame.agents.id[row];
      const badge = { text, color, fill: "raised" };
      if (tokens.get(id)?.stackSize === 1) this.#addLabel(id, badge, { angle: -DOWN });
    }
  }

  /** Label each stack of overlapping agents with its count, largest stack first. */
  #addStackCounts() {
    const stacked = [...this.#endScene.tokens].filter(
      ([id, { stackSize }]) => stackSize > 1 && this.#boxes.has(id),
    );
    const tops = new Map(stacked.map((entry) => [`${entry[1].x} ${entry[1].y}`, entry]));
    const largest = [...tops.values()]
      .sort(([, a], [, b]) => b.stackSize - a.stackSize)
      .slice(0, maxStackCounts(this.#endScene));
    for (const [id, { stackSize }] of largest) {
      const badge = {
        text: `×${stackSize.toLocaleString("en")}`,
        color: "background",
        fill: "text",
      };
      const lastResort = (/** @type {LabelRequest} */ request) =>
        this.#placer.placeOnStack(request) ??
        this.#placer.placeBeside({ ...request, important: true });
      this.#addLabel(id, badge, { angle: UP_RIGHT }, lastResort);
    }
  }

  /** Place a label near an agent, and return whether it fitted.
   * @param {string} id @param {Badge} badge
   * @param {Omit<LabelRequest, "agent" | "half">} preferences
   * @param {(request: LabelRequest) => LabelPosition | null} [fallback] */
  #addLabel(id, badge, preferences, fallback) {
    const [agent, { ctx }] = [this.#boxes.get(id), this.#endScene];
    if (!agent) return false;
    ctx.font = cssFont(12);
    const width = ctx.measureText(badge.text).width + (badge.good && badge.text ? 27 : 12);
    const half = { x: Math.max(width / 2, LABEL_HALF_HEIGHT), y: LABEL_HALF_HEIGHT };
    const request = { ...preferences, agent, half };
    const place = this.#placer.placeBeside(request) ?? fallback?.(request);
    if (place) this.labels.push({ id, ...badge, ...request, ...place });
    return Boolean(place);
  }
}

/** @param {WorldScene} scene */
function maxStackCounts({
  drawsDots,
  size,
  tokens,
  view: { width, height, box },
  rules: { labels },
}) {
  if (!drawsDots && size >= labels.min_counted_token) return Infinity;
  const area = Math.min(width, box.width) * Math.min(height, box.height);
  return tokens.size > labels.max_names ? 0 : Math.ceil(area / SQUARE_PIXELS_PER_COUNT);
}

/** Paint the labels. Leader lines are painted first, so that no line crosses a label.
 * @param {WorldScene} scene @param {Label[]} labels */
export function paintLabels(scene, labels) {
  const shown = labels.flatMap((label) => {
    const token = scene.tokens.get(label.id);
    if (!token) return [];
    const [agent, { half, offset }] = [scene.view.pixel(token), label];
    const at = addPoints(agent, offset);
    const corners = [addPoints(at, half), { x: at.x - half.x, y: at.y - half.y }];
    // An agent that is moving into view gets its labels once they are fully visible.
    return corners.every((corner) => scene.view.isInView(corner, 1)) ? [{ label, agent, at }] : [];
  });
  for (const { label, agent, at } of shown)
    if (label.leader) paintLeaderLine(scene, label, agent, at);
  for (const { label, at } of shown) paintBadge(scene, label, at);
}

/** @param {WorldScene} scene @param {Label} label @param {Point} agent @param {Point} at */
function paintLeaderLine(scene, label, agent, at) {
  const fraction = (label.agent.half.x - 1) / distance(agent, at);
  const tip = addPoints(
    agent,
    label.point ?? { x: label.offset.x * fraction, y: label.offset.y * fraction },
  );
  const color = label.good?.color ?? themeColor(label.fill === "raised" ? "muted" : label.fill);
  drawLine(scene, [at, tip], color, 1.2);
  drawDot(scene, tip, 3, color);
}

/** @param {WorldScene} scene @param {Label} label @param {Point} at */
function paintBadge(scene, { text, color, fill, good, half }, { x, y }) {
  const { ctx } = scene;
  ctx.beginPath();
  ctx.roundRect(x - half.x, y - half.y, 2 * half.x, 2 * half.y, half.y);
  ctx.fillStyle = themeColor(fill);
  ctx.fill();
  if (good) {
    [ctx.lineWidth, ctx.strokeStyle] = [1, good.color];
    ctx.stroke();
    drawSprite(scene, scene.sprites.plainSprite(good, 13), { x: text ? x + half.x - 10.5 : x, y });
  }
  [ctx.font, ctx.fillStyle, ctx.textAlign] = [cssFont(12), themeColor(color), "center"];
  ctx.fillText(text, good ? x - 7.5 : x, y + 4.2);
}
