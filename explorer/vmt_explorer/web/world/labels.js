/** The world's labels: names, quotes, the counts of heaps, and the goods and gains of trades.
 *
 * They are laid out once for a step, so that none jumps while the agents glide.
 */

/** @import { Look, Trade } from "../types.js" */
/** @import { Point } from "./camera.js" */
/** @import { Box, Place, Request } from "./placement.js" */
/** @import { Scene } from "./scene.js" */
import { font, themed } from "../canvas.js";
import { radiusOf } from "./agents.js";
import { distance } from "./camera.js";
import { Placement, plus } from "./placement.js";
import { dot, line, stamp } from "./scene.js";
import { arc, dealsIn } from "./trades.js";

/**
 * Text on a rounded plate, in two of the theme's colours, with a sprite if it has a `good`.
 * @typedef {{text: string, colour: string, fill: string, good?: Look}} Plate
 */

/** @typedef {Plate & Request & Place & {id: string}} Label */

const HALF_HEIGHT = 9.5;
/** Counts are larger than small agents, and would hide the world unless each had this much of it. */
const SQUARE_PIXELS_A_COUNT = 5000;
const TRADES_APART_PIXELS = 55;
const [DOWN, UP_RIGHT] = [Math.PI / 2, -Math.PI / 4];

/** Lays out the labels of a step, the most important first. One that has no room is left out. */
export class StepLabels {
  /** @type {Label[]} */
  labels = [];
  /** Those that got labels.
   * @type {Trade[]} */
  trades = [];
  /** @type {Map<string, Box>} */
  #boxes = new Map();
  #end;
  #placement;

  /** @param {Scene} start @param {Scene} end @param {Record<string, string>} names
   * @param {boolean} named Whether every agent is to be named, and not only the selected one.
   * @param {boolean} badged Whether that one is. */
  constructor(start, end, names, named, badged) {
    const { view, rules, agent } = (this.#end = end);
    for (const [id, token] of end.tokens) {
      const first = start.tokens.get(id) ?? token;
      const radius = Math.max(radiusOf(end, id, first), radiusOf(end, id, token));
      const [from, to] = [start.view.pixel(first), view.pixel(token)];
      if (view.shows(to, radius + distance(from, to))) {
        this.#boxes.set(id, { from, to, half: { x: radius, y: radius } });
      }
    }
    const panel = { x: view.box.width, y: view.box.height };
    this.#placement = new Placement([...this.#boxes.values()], panel, rules.labels);
    const deals = dealsIn(end);
    const own = deals.filter(({ trade }) => trade.agents.includes(agent ?? ""));
    this.#addTrades(own);
    if (agent !== null && (badged || named)) this.#addBadge(agent, names[agent] ?? agent);
    this.#addHeapCounts();
    this.#addTrades(deals.slice(own.length));
    if (!end.far) this.#addCalls();
    if (!named || this.#boxes.size > rules.labels.most_names) return;
    for (const [id, { heap }] of end.tokens) {
      const plate = { text: names[id] ?? id, colour: "text", fill: "raised" };
      if (id !== agent && heap === 1) this.#add(id, plate, { angle: DOWN });
    }
  }

  /** Each gets all its labels, or none. Trades close together would tangle their arrows.
   * @param {ReturnType<typeof dealsIn>} deals */
  #addTrades(deals) {
    const { size, rules } = this.#end;
    for (const { trade, ends } of deals.slice(0, 4 * rules.labels.most_trades)) {
      const busy = this.trades.flatMap(({ agents }) => agents.map((id) => this.#boxes.get(id)));
      const close = (/** @type {Box | undefined} */ box) =>
        box && ends.some((end) => distance(box.to, end) < size + TRADES_APART_PIXELS);
      if (this.trades.length === rules.labels.most_trades || busy.some(close)) continue;
      const count = this.labels.length;
      if (this.#addSides(trade)) this.trades.push(trade);
      else this.labels.length = this.#placement.labels.length = count;
    }
  }

  /** @param {Trade} trade */
  #addSides(trade) {
    const { moment, agent, far } = this.#end;
    const important = !far && trade.agents.includes(agent ?? "");
    const arcs = [0, 1].map((side) => arc(this.#end, trade, side));
    const parcels = arcs.every(({ angle, offset }, side) => {
      const good = moment.page.goods[trade.gave[side]];
      const plate = { text: trade.quantities[side] ?? "", colour: "text", fill: "panel", good };
      const point = offset(this.#end.rules.arc.label_at);
      return this.#add(trade.agents[side], plate, { angle: angle - DOWN, point, important });
    });
    const gained = (/** @type {{angle: number}} */ { angle }, /** @type {number} */ side) => {
      const text = trade.gains[side];
      if (text === null) return true;
      const plate = { text, colour: "panel", fill: text.startsWith("−") ? "warning" : "gain" };
      return this.#add(trade.agents[side], plate, { angle: angle + Math.PI, important });
    };
    return parcels && arcs.every(gained);
  }

  /** @param {string} id @param {string} text */
  #addBadge(id, text) {
    const trade = this.trades.find(({ agents }) => agents.includes(id));
    const angle = trade ? arc(this.#end, trade, trade.agents.indexOf(id)).angle + Math.PI : DOWN;
    const plate = { text, colour: "background", fill: "text" };
    this.#add(id, plate, { angle, important: !this.#end.far }, (r) => this.#placement.inMargin(r));
  }

  #addCalls() {
    const { moment, tokens } = this.#end;
    for (const { row, text, colour } of moment.frame.looks.calls) {
      const id = moment.frame.agents.id[row];
      const plate = { text, colour, fill: "raised" };
      if (tokens.get(id)?.heap === 1) this.#add(id, plate, { angle: -DOWN });
    }
  }

  /** The largest heaps come first. */
  #addHeapCounts() {
    const heaped = [...this.#end.tokens].filter(
      ([id, { heap }]) => heap > 1 && this.#boxes.has(id),
    );
    const tops = new Map(heaped.map((entry) => [`${entry[1].x} ${entry[1].y}`, entry]));
    const largest = [...tops.values()]
      .sort(([, a], [, b]) => b.heap - a.heap)
      .slice(0, mostCounts(this.#end));
    for (const [id, { heap }] of largest) {
      const plate = { text: `×${heap.toLocaleString("en")}`, colour: "background", fill: "text" };
      const lastResort = (/** @type {Request} */ request) =>
        this.#placement.onHeap(request) ?? this.#placement.beside({ ...request, important: true });
      this.#add(id, plate, { angle: UP_RIGHT }, lastResort);
    }
  }

  /** Whether there was room for it.
   * @param {string} id @param {Plate} plate @param {Omit<Request, "agent" | "half">} wishes
   * @param {(request: Request) => Place | null} [otherwise] */
  #add(id, plate, wishes, otherwise) {
    const [agent, { pen }] = [this.#boxes.get(id), this.#end];
    if (!agent) return false;
    pen.font = font(12);
    const width = pen.measureText(plate.text).width + (plate.good && plate.text ? 27 : 12);
    const half = { x: Math.max(width / 2, HALF_HEIGHT), y: HALF_HEIGHT };
    const request = { ...wishes, agent, half };
    const place = this.#placement.beside(request) ?? otherwise?.(request);
    if (place) this.labels.push({ id, ...plate, ...request, ...place });
    return Boolean(place);
  }
}

/** @param {Scene} scene */
function mostCounts({ far, size, tokens, view: { width, height, box }, rules: { labels } }) {
  if (!far && size >= labels.least_counted_token) return Infinity;
  const area = Math.min(width, box.width) * Math.min(height, box.height);
  return tokens.size > labels.most_names ? 0 : Math.ceil(area / SQUARE_PIXELS_A_COUNT);
}

/** Leaders first, so that none runs over a label.
 * @param {Scene} scene @param {Label[]} labels */
export function paintLabels(scene, labels) {
  const shown = labels.flatMap((label) => {
    const token = scene.tokens.get(label.id);
    if (!token) return [];
    const [agent, { half, offset }] = [scene.view.pixel(token), label];
    const at = plus(agent, offset);
    const corners = [plus(at, half), { x: at.x - half.x, y: at.y - half.y }];
    // An agent that is gliding into view gets its labels when it is there.
    return corners.every((corner) => scene.view.shows(corner, 1)) ? [{ label, agent, at }] : [];
  });
  for (const { label, agent, at } of shown) if (label.leader) paintLeader(scene, label, agent, at);
  for (const { label, at } of shown) paintPlate(scene, label, at);
}

/** @param {Scene} scene @param {Label} label @param {Point} agent @param {Point} at */
function paintLeader(scene, label, agent, at) {
  const share = (label.agent.half.x - 1) / distance(agent, at);
  const tip = plus(agent, label.point ?? { x: label.offset.x * share, y: label.offset.y * share });
  const colour = label.good?.colour ?? themed(label.fill === "raised" ? "muted" : label.fill);
  line(scene, [at, tip], colour, 1.2);
  dot(scene, tip, 3, colour);
}

/** @param {Scene} scene @param {Label} label @param {Point} at */
function paintPlate(scene, { text, colour, fill, good, half }, { x, y }) {
  const { pen } = scene;
  pen.beginPath();
  pen.roundRect(x - half.x, y - half.y, 2 * half.x, 2 * half.y, half.y);
  pen.fillStyle = themed(fill);
  pen.fill();
  if (good) {
    [pen.lineWidth, pen.strokeStyle] = [1, good.colour];
    pen.stroke();
    stamp(scene, scene.sprites.plain(good, 13), { x: text ? x + half.x - 10.5 : x, y });
  }
  [pen.font, pen.fillStyle, pen.textAlign] = [font(12), themed(colour), "center"];
  pen.fillText(text, good ? x - 7.5 : x, y + 4.2);
}
